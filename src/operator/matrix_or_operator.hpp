// What is asked alike of a caller's matrix and of a caller's operator.
#pragma once

#include <sparsa/solver.hpp>
#include <utility>

#include "device/dispatch.hpp"

namespace sparsa::detail {

Dtype dtype_in(const MatrixOrOperator& given);
Device device_in(const MatrixOrOperator& given);
std::pair<Index, Index> shape_in(const MatrixOrOperator& given);

/// A complex block as a real one of twice the columns, on which a real matrix acts alike.
template <class Void>
BasicView<Void> as_pairs(BasicView<Void> block) {
  const Dtype part = is_single(block.dtype) ? Dtype::float32 : Dtype::float64;
  return {block.data, part, block.device, block.rows, 2 * block.cols, 2 * block.cols, 1};
}

/// y = A x, for packed blocks of any scalar type that is complex if the operator's is.
void apply_converted(const LinearOperator& a, ConstView x, View y);

}  // namespace sparsa::detail
