#include "solve/penalty_rows.hpp"

#include <algorithm>
#include <sparsa/dense.hpp>

namespace sparsa::detail {

std::vector<double> sampled_magnitudes(ConstView vector) {
  // Odd, so that it does not keep to one edge of a grid whose side is a power of two.
  const Index step = vector.rows / 4096 | 1;
  const ConstView sample(vector.data, vector.dtype, vector.device, vector.rows / step,
                         step * vector.row_stride);
  std::vector<double> magnitudes;
  for (const Scalar value : to_std_vector<Scalar>(sample)) magnitudes.push_back(std::abs(value));
  return magnitudes;
}

std::optional<double> penalty_threshold(std::vector<double> norms, double largest) {
  constexpr double gap = 1e3;
  constexpr double ordinary_spread = 1e6;
  const auto rows = std::ssize(norms);
  norms.push_back(largest);
  std::ranges::sort(norms);
  for (Index i = 0; i < rows; ++i) {
    if (norms[i] == 0 || !(norms[i + 1] > gap * norms[i])) continue;
    const Index first = std::ranges::lower_bound(norms, norms[i] / ordinary_spread) - norms.begin();
    // Over a quarter, as a small grid in 3-D may have most of its nodes on the boundary.
    if (4 * (i + 1 - first) > rows) return 30 * norms[i];
  }
  return std::nullopt;
}

}  // namespace sparsa::detail
