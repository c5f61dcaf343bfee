// What every eigensolver needs: the weights of rows, and the measure of a pair.
#pragma once

#include "analysis/kernels/analysis.hpp"

namespace sparsa::kernels {

/// Multiplies each row of x by the square root of the size of A's, over `typical`.
template <class T>
struct WeighByRows {
  /// 1 / the norm of each row, or 0.
  const double* weights;
  double typical;
  T* x;

  SPARSA_INLINE void operator()(Cell at) const {
    if (weights[at.row] == 0) return;
    const double factor = 1 / ::sqrt(weights[at.row] * typical);
    x[at.index()] = larger(1e-8, smaller(factor, 1e8)) * x[at.index()];
  }
};

/// Over the rows that are not empty: their number, the sum of the logarithms of their norms, and
/// the extremes.
struct SumRowLogarithms {
  using Totals = TotalsOf<2, 2>;
  enum { count, logarithms, largest, heaviest_weight };
  /// 1 / the norm of each row, or 0.
  const double* weights;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    if (weights[at.row] == 0) return;
    // At either end of the range, a norm or its inverse has overflowed.
    const double norm = larger(0x1p-1022, smaller(1 / weights[at.row], 0x1p1023));
    totals.add(count, 1);
    totals.add(logarithms, ::log(norm));
    totals.raise(largest, norm);
    totals.raise(heaviest_weight, 1 / norm);
  }
};

/// For columns of row-major blocks, the squared norms of A x - lambda M x, of M x, and of x times
/// the sizes of A's rows.
template <class T>
struct MeasurePairs {
  using Totals = TotalsOf<3>;
  enum { residual, mass, sized };
  const Complex<double>* values;
  const T* x;
  const T* ax;
  const T* mx;
  Index stride;
  /// Row i's size is the larger of `typical` and 1 / weights[i], if there are weights.
  const double* weights;
  double typical;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index i = at.row * stride + at.column;
    const double weight = weights != nullptr ? weights[at.row] : 0;
    const double size = weight > 0 ? larger(typical, 1 / weight) : typical;
    totals.add(residual, squared(ax[i] - convert<T>(values[at.column]) * mx[i]));
    totals.add(mass, squared(mx[i]));
    totals.add(sized, squared(size * x[i]));
  }
};

}  // namespace sparsa::kernels
