// What the pivots tell of the matrix.
#pragma once

#include "direct/numeric/kernels/front.hpp"

namespace sparsa::kernels::frontal {

/// A row of the sweep is a front. The signs are those of D's eigenvalues, for a Hermitian matrix.
template <class W>
struct SumPivots {
  /// The determinant's angle is `half_turns` times pi, plus `angle`.
  enum { positive, negative, zero, logarithm, half_turns, angle, largest_inverse };
  using Totals = TotalsOf<6, 1>;
  Forest forest;
  /// A pivot no larger counts as zero.
  double negligible;
  /// The logarithms take far longer than the signs.
  bool with_determinant;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Front& front = forest.fronts[at.row];
    const FrontMatrix<W> f(front, forest.symmetry);
    if (at.lane == 0) totals.add(half_turns, front.exchanges % 2);
    for (int k = at.lane; k < front.eliminated(); k += at.lanes) {
      if (k > 0 && !(f.coupling[k - 1] == W{})) continue;
      const W first = f.inverse[k];
      if (f.coupling[k] == W{}) {
        count(totals, first);
        multiply(totals, first);
        continue;
      }
      const double size = larger(largest_part(f.coupling[k]),
                                 larger(largest_part(first), largest_part(f.inverse[k + 1])));
      const W b = (1 / size) * f.coupling[k];
      const W determinant =
          ((1 / size) * first) * ((1 / size) * f.inverse[k + 1]) - b * f.mirror(b);
      // Within a factor of 2, these are the eigenvalues of the pivot's inverse.
      const W greater = convert<W>(real_part(first + f.inverse[k + 1]) < 0 ? -size : size);
      count(totals, greater);
      count(totals, greater * determinant);
      multiply(totals, greater);
      multiply(totals, greater * determinant);
    }
  }

 private:
  SPARSA_INLINE void count(Totals& totals, W inverse) const {
    const bool is_zero = largest_part(inverse) * negligible >= 1;
    totals.raise(largest_inverse, largest_part(inverse));
    totals.add(zero, is_zero ? 1 : 0);
    totals.add(negative, !is_zero && real_part(inverse) < 0 ? 1 : 0);
    totals.add(positive, !is_zero && !(real_part(inverse) < 0) ? 1 : 0);
  }

  SPARSA_INLINE void multiply(Totals& totals, W inverse) const {
    if (!with_determinant) return;
    const bool flipped = real_part(inverse) < 0;
    const W turned = flipped ? -inverse : inverse;
    totals.add(logarithm, -::log(magnitude(inverse)));
    totals.add(half_turns, flipped ? 1 : 0);
    if constexpr (complex_type<W>) totals.add(angle, -::atan2(turned.im, turned.re));
  }
};

}  // namespace sparsa::kernels::frontal
