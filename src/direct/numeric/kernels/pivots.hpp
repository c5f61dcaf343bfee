// What the pivots tell of the matrix.
#pragma once

#include "direct/numeric/kernels/front.hpp"

namespace sparsa::kernels::frontal {

/// A row of the sweep is a front. The signs are those of D's eigenvalues, for a Hermitian matrix.
template <class W>
struct SumPivots {
  /// The determinant's angle is `angle`, plus pi for each negative pivot and each exchange.
  enum { positive, negative, logarithm, exchanges, angle };
  using Totals = TotalsOf<5>;
  Forest forest;
  /// The logarithms take far longer than the signs.
  bool with_determinant;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Front& front = forest.fronts[at.row];
    const FrontMatrix<W> f(front, forest.symmetry);
    if (at.lane == 0) totals.add(exchanges, front.exchanges % 2);
    for (int k = at.lane; k < front.eliminated(); k += at.lanes) {
      if (k > 0 && !(f.coupling[k - 1] == W{})) continue;
      const W first = f.inverse[k];
      if (f.coupling[k] == W{}) {
        take(totals, first);
        continue;
      }
      const double size = larger(largest_part(f.coupling[k]),
                                 larger(largest_part(first), largest_part(f.inverse[k + 1])));
      const W b = (1 / size) * f.coupling[k];
      const W determinant =
          ((1 / size) * first) * ((1 / size) * f.inverse[k + 1]) - b * f.mirror(b);
      // These two have the signs and the product of the inverse's eigenvalues.
      const W greater = convert<W>(real_part(first + f.inverse[k + 1]) < 0 ? -size : size);
      take(totals, greater);
      take(totals, greater * determinant);
    }
  }

 private:
  SPARSA_INLINE void take(Totals& totals, W inverse) const {
    const bool flipped = real_part(inverse) < 0;
    totals.add(negative, flipped ? 1 : 0);
    totals.add(positive, flipped ? 0 : 1);
    if (!with_determinant) return;
    const W turned = flipped ? -inverse : inverse;
    totals.add(logarithm, -::log(magnitude(inverse)));
    if constexpr (complex_type<W>) totals.add(angle, -::atan2(turned.im, turned.re));
  }
};

}  // namespace sparsa::kernels::frontal
