// Diagonal scalings of a matrix, and the diagonal of a product.
#pragma once

#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

/// values = diag(left) A diag(right), where either may be null.
template <class T>
struct ScaleBothSides {
  CsrRef<T> a;
  const T* left;
  const T* right;
  T* values;

  SPARSA_INLINE void operator()(Cell at) const {
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      Wide<T> value = widen(a.values[p]);
      if (left != nullptr) value = widen(left[at.row]) * value;
      if (right != nullptr) value = value * widen(right[a.columns[p]]);
      values[p] = convert<T>(value);
    }
  }
};

/// d = diag(A B)
template <class T>
struct ProductDiagonal {
  CsrRef<T> a;
  CsrRef<T> b;
  T* d;

  SPARSA_INLINE void operator()(Cell at) const {
    Wide<T> sum{};
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      sum += widen(a.values[p]) * widen(b.entry(a.columns[p], static_cast<int>(at.row)));
    }
    sum = at.sum(sum);
    if (at.lane == 0) d[at.row] = convert<T>(sum);
  }
};

}  // namespace sparsa::kernels
