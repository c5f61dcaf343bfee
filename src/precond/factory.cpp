#include "precond/factory.hpp"

#include "core/message.hpp"
#include "precond/block_jacobi.hpp"
#include "precond/chebyshev.hpp"
#include "precond/incomplete.hpp"

namespace sparsa::detail {

std::unique_ptr<SingleLevel> make_single_level(std::string_view name, const Matrix& a,
                                               const SingleLevelSettings& settings) {
  if (name == "block_jacobi") return make_block_jacobi(a, settings);
  if (name == "chebyshev") return make_chebyshev(a, settings);
  if (name == "ilu" || name == "ic") return make_incomplete(a, name == "ic", settings.order);
  fail("no single-level preconditioner is named \"", name, '"');
}

}  // namespace sparsa::detail
