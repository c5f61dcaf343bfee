// The real symmetric tridiagonal matrix that Lanczos builds, on the host.
#pragma once

#include <vector>

namespace sparsa::detail {

struct Tridiagonal {
  std::vector<double> diagonal;
  /// The square of the element left of each diagonal one. The first is not part of the matrix.
  std::vector<double> squares;

  /// Whether every eigenvalue times `sign` is below `bound`, by Sturm's sequence.
  bool all_below(double bound, double sign = 1) const {
    double pivot = 1;
    for (std::size_t k = 0; k < diagonal.size() && pivot > 0; ++k) {
      pivot = bound - sign * diagonal[k] - (k > 0 ? squares[k] / pivot : 0);
    }
    return pivot > 0;
  }
};

}  // namespace sparsa::detail
