// What is asked alike of a caller's matrix and of a caller's operator.
#pragma once

#include <sparsa/solver.hpp>
#include <utility>

namespace sparsa::detail {

Dtype dtype_in(const MatrixOrOperator& given);
Device device_in(const MatrixOrOperator& given);
std::pair<Index, Index> shape_in(const MatrixOrOperator& given);

/// y = A x, for packed blocks of any scalar type that is complex if the operator's is.
void apply_converted(const LinearOperator& a, ConstView x, View y);

}  // namespace sparsa::detail
