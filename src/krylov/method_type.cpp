#include "krylov/method_type.hpp"

#include <array>

namespace sparsa::detail {

constinit const MethodType direct_method{.name = "direct"};

std::span<const MethodType* const> method_types() {
  static constexpr std::array all{&cg_method,     &bicgstab_method, &gmres_method,
                                  &minres_method, &cocg_method,     &direct_method};
  return all;
}

}  // namespace sparsa::detail
