// Kernels that bring the rows of a system to one size.
#pragma once

#include "analysis/kernels/analysis.hpp"

namespace sparsa::kernels {

struct SquareRoots {
  const double* from;
  double* to;
  SPARSA_INLINE void operator()(Index i) const { to[i] = ::sqrt(from[i]); }
};

/// Divides each d by the square root of the norm of its row in D A D, and stores its square too.
/// The columns of Dirichlet rows do not count in other rows.
template <class T>
struct BalanceRows {
  CsrRef<T> a;
  const RowKind* kinds;
  const double* d;
  double* next;
  T* squares;

  SPARSA_INLINE void operator()(Cell at) const {
    const double own = d[at.row];
    double sum = 0;
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      const int column = a.columns[p];
      if (kinds[column] == RowKind::coupled) sum += squared(own * (d[column] * widen(a.values[p])));
    }
    sum = at.sum(sum);
    if (at.lane != 0) return;
    const double balanced = sum > 0 ? own / ::sqrt(::sqrt(sum)) : own;
    next[at.row] = balanced;
    squares[at.row] = convert<T>(balanced * balanced);
  }
};

/// y = W x, or x / W with zero for a weight of zero. They may be the same block.
template <class T>
struct WeighRows {
  const double* weights;
  bool inverse;
  const T* x;
  T* y;

  SPARSA_INLINE void operator()(Cell at) const {
    const double weight = weights[at.row];
    const double factor = inverse && weight > 0 ? 1 / weight : weight;
    y[at.index()] = convert<T>(factor * widen(x[at.index()]));
  }
};

}  // namespace sparsa::kernels
