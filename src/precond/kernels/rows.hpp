// What block Jacobi and the incomplete factorisations first learn of each row.
#pragma once

#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

/// The diagonal, and the sum of the magnitudes beside it. A row where that is zero is lone: it is
/// a Dirichlet row, or all zero.
template <class T>
struct MeasureRowSizes {
  CsrRef<T> a;
  T* diagonal;
  double* beside;

  SPARSA_INLINE void operator()(Cell at) const {
    T centre{};
    double sum = 0;
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      if (a.columns[p] == at.row) {
        centre = a.values[p];
      } else {
        sum += magnitude(a.values[p]);
      }
    }
    centre = at.sum(centre);
    sum = at.sum(sum);
    if (at.lane != 0) return;
    diagonal[at.row] = centre;
    beside[at.row] = sum;
  }
};

/// 1 / a, or zero where that is out of range.
template <class T>
SPARSA_INLINE T reciprocal_or_zero(T a) {
  const T inverse = a == T{} ? T{} : reciprocal(a);
  return is_finite(inverse) ? inverse : T{};
}

}  // namespace sparsa::kernels
