#include "operator/matrix_or_operator.hpp"

#include "dense/views.hpp"

namespace sparsa::detail {

Dtype dtype_in(const MatrixOrOperator& given) {
  return std::visit([](const auto& a) { return a.dtype(); }, given);
}

Device device_in(const MatrixOrOperator& given) {
  return std::visit([](const auto& a) { return a.device(); }, given);
}

std::pair<Index, Index> shape_in(const MatrixOrOperator& given) {
  return std::visit([](const auto& a) { return std::pair(a.rows(), a.cols()); }, given);
}

void apply_converted(const LinearOperator& a, ConstView x, View y) {
  if (is_complex(x.dtype) && !is_complex(a.dtype())) {
    return apply_converted(a, as_pairs(x), as_pairs(y));
  }
  if (x.dtype == a.dtype()) return a.apply_into(x, y);
  const Block product(y.device, a.dtype(), y.rows, y.cols);
  a.apply_into(packed_copy(x, x.device, a.dtype()), product);
  copy_unchecked(product, y);
}

}  // namespace sparsa::detail
