#include "direct/sensitivity.hpp"

#include <cmath>

#include "device/dispatch.hpp"
#include "direct/kernels/sensitivity.hpp"
#include "operator/operator.hpp"

namespace sparsa::detail {

bool rounding_explains(const Matrix& a, ConstView y, ConstView x, const HaloPtr& halo) {
  // In standard deviations of one rounding error. An assembled entry was rounded several times.
  constexpr double reach = 5;
  return with_scalar(a.dtype, [&]<class T>(T) {
    using Form = kernels::PerturbForm<T>;
    const auto size = [&](unsigned salt) {
      const Form form{a.ref<T>(), elements<T>(y), elements<T>(x), salt};
      const auto totals = over_ranks(halo, reduce(a.device(), a.pattern->row_extent(), form));
      double norm = 0;
      for (const double part : totals.value) norm = std::hypot(norm, part);
      return norm;
    };
    const double form = size(0);
    const double first = size(1);
    return !(form > reach * std::hypot(first, size(2)) / std::sqrt(2.0));
  });
}

}  // namespace sparsa::detail
