// Scalings and diagonals of a sparse matrix.
#pragma once

#include "sparse/kernels/sum.hpp"

namespace sparsa::kernels {

template <class T>
struct ScaleEntries {
  Wide<T> alpha;
  const T* from;
  T* to;
  SPARSA_INLINE void operator()(Index p) const {
    to[p] = convert<T>(scaled_by(alpha, widen(from[p])));
  }
};

template <class T>
struct ScaleEntriesByRow {
  const T* factors;
  Index stride;
  const T* from;
  T* to;
  SPARSA_INLINE void operator()(Index row, Index p) const {
    to[p] = scaled_by(factors[row * stride], from[p]);
  }
};

template <class T>
struct ScaleEntriesByColumn {
  ScaleEntriesByRow<T> scale;
  const int* columns;
  SPARSA_INLINE void operator()(Index p) const { scale(columns[p], p); }
};

template <class T>
struct CopyOffsetDiagonal {
  CsrRef<T> a;
  Index first_row;
  Index first_column;
  T* diagonal;
  SPARSA_INLINE void operator()(Index i) const {
    diagonal[i] = a.entry(first_row + i, static_cast<int>(first_column + i));
  }
};

}  // namespace sparsa::kernels
