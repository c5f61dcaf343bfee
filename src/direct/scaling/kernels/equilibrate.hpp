// One pass of Sinkhorn's iteration, in powers of two.
#pragma once

#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

/// Gives each line a scale that brings its 1-norm near 1, unless it is there already.
template <class T>
struct FitLineScales {
  /// The lines that changed; the largest scale and reciprocal here, and then those across.
  using Totals = TotalsOf<1, 4>;
  PatternRef lines;
  /// Where each entry's value is, unless it is null.
  const Index* order;
  const T* values;
  /// The scales of the lines that cross these, and these lines' own so far. Null stands for ones.
  const double* across;
  const double* before;
  double* after;
  /// 2 if the lines across will take the same step.
  int root;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    constexpr double least = 0x1p-1022;
    constexpr double most = 0x1p1023;
    double sum = 0;
    for (Index k = lines.begin(at.row) + at.lane; k < lines.end(at.row); k += at.lanes) {
      const double size = largest_part(values[order != nullptr ? order[k] : k]);
      const double scale = across != nullptr ? across[lines.columns[k]] : 1.0;
      // A line that underflows is not empty.
      if (size > 0) sum += larger(size * scale, least);
    }
    sum = smaller(at.sum(sum), most);
    if (at.lane != 0) return;
    const double old = before != nullptr ? before[at.row] : 1.0;
    double scale = old;
    if (sum > 0 && (sum * old < 0.5 || sum * old >= 4)) {
      const int exponent = ::ilogb(old) - (::ilogb(sum) + ::ilogb(old)) / root;
      scale = ::scalbn(1.0, smaller(1000, larger(-1000, exponent)));
    }
    after[at.row] = scale;
    const double other = across != nullptr ? across[at.row] : 1.0;
    totals.add(0, scale != old ? 1 : 0);
    totals.raise(1, scale);
    totals.raise(2, 1 / scale);
    totals.raise(3, other);
    totals.raise(4, 1 / other);
  }
};

}  // namespace sparsa::kernels
