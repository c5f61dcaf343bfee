#include "solve/matrix_or_operator.hpp"

#include "device/dispatch.hpp"
#include "matrix/views.hpp"

namespace sparsa::detail {
namespace {

/// A complex block as a real one of twice the columns, on which a real matrix acts alike.
template <class Void>
BasicView<Void> as_pairs(BasicView<Void> block) {
  const Dtype part = is_single(block.dtype) ? Dtype::float32 : Dtype::float64;
  return {block.data, part, block.device, block.rows, 2 * block.cols, 2 * block.cols, 1};
}

}  // namespace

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
