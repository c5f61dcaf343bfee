#include "sparse/kernels/entrywise.hpp"

#include <algorithm>
#include <sparsa/algebra.hpp>

#include "dense/views.hpp"
#include "device/dispatch.hpp"
#include "sparse/each_entry.hpp"
#include "sparse/sparse_data.hpp"
#include "sparse/within_memory.hpp"

namespace sparsa {

using namespace detail;

namespace {

/// A's pattern with the values that fill(from, to) writes.
template <class Fill>
Csr with_scaled_values(const Csr& a, const Fill& fill) {
  const Matrix& given = matrix_of(a);
  const Matrix result =
      within_memory("the scaled matrix", a.device(), a.nnz(), 2 * size_of(a.dtype()) + 4,
                    [&] { return allocate_values(given.pattern, a.dtype()); });
  with_scalar(a.dtype(), [&]<class T>(T) { fill(given.values.as<T>(), result.values.as<T>()); });
  return make_csr(result);
}

template <class T>
kernels::ScaleEntriesByRow<T> scaling(ConstView factors, const T* from, T* to) {
  return {static_cast<const T*>(factors.data), factors.row_stride, from, to};
}

void check_scalings(const Csr& a, ConstView factors, Index size) {
  check_operand(factors, "factors", a.values(), "A");
  check_vector(factors, "factors", size);
}

}  // namespace

Csr operator*(Scalar alpha, const Csr& a) {
  check_coefficient(alpha, "alpha", a.dtype());
  return with_scaled_values(a, [&]<class T>(const T* from, T* to) {
    map(a.device(), a.nnz(),
        kernels::ScaleEntries<T>{to_kernel<kernels::Wide<T>>(alpha), from, to});
  });
}

Csr operator*(const Csr& a, Scalar alpha) { return alpha * a; }

Csr operator-(const Csr& a) { return Scalar(-1) * a; }

Csr scale_rows(const Csr& a, ConstView factors) {
  check_scalings(a, factors, a.rows());
  return with_scaled_values(a, [&]<class T>(const T* from, T* to) {
    each_entry(*matrix_of(a).pattern, scaling(factors, from, to));
  });
}

Csr scale_columns(const Csr& a, ConstView factors) {
  check_scalings(a, factors, a.cols());
  const int* columns = matrix_of(a).pattern->columns.as<int>();
  return with_scaled_values(a, [&]<class T>(const T* from, T* to) {
    map(a.device(), a.nnz(), kernels::ScaleEntriesByColumn<T>{scaling(factors, from, to), columns});
  });
}

Vector diagonal(const Csr& a, Index offset) {
  offset = std::clamp(offset, -a.rows(), a.cols());
  const Index first_row = std::max<Index>(-offset, 0);
  const Index first_column = std::max<Index>(offset, 0);
  const Index size = std::min(a.rows() - first_row, a.cols() - first_column);
  Vector result = Vector::empty(size, a.dtype(), a.device());
  with_scalar(a.dtype(), [&]<class T>(T) {
    map(a.device(), size,
        kernels::CopyOffsetDiagonal<T>{matrix_of(a).ref<T>(), first_row, first_column,
                                       static_cast<T*>(result.view().data)});
  });
  return result;
}

}  // namespace sparsa
