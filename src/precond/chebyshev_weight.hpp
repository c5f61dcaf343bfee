// The step lengths of Chebyshev's iteration.
#pragma once

#include <cmath>
#include <numbers>

namespace sparsa::detail {

/// The inverse of a root of Chebyshev's polynomial on the eigenvalues from `low` to `high`. Large
/// and small ones alternate, so that rounding errors stay small.
inline double chebyshev_weight(int step, int steps, double low, double high) {
  const int root = step % 2 == 0 ? step / 2 : steps - 1 - step / 2;
  return 2 / (high + low + (high - low) * std::cos(std::numbers::pi * (root + 0.5) / steps));
}

}  // namespace sparsa::detail
