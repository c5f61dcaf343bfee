// The union of two patterns of one shape on one device.
#pragma once

#include "sparse/matrix.hpp"

namespace sparsa::detail {

struct PatternUnion {
  /// An operand's own pattern, if that holds the other.
  PatternPtr pattern;
  /// kernels::SumGroup for its entries; null if the operands have one pattern.
  Buffer groups;
};

PatternUnion unite(const PatternPtr& a, const PatternPtr& b);

/// alpha A + beta B, for matrices of one type with the patterns that were united.
Matrix add_values(const PatternUnion& plan, Scalar alpha, const Matrix& a, Scalar beta,
                  const Matrix& b);
/// The same into c, which has the united pattern.
void add_values(const PatternUnion& plan, Scalar alpha, const Matrix& a, Scalar beta,
                const Matrix& b, const Matrix& c);

}  // namespace sparsa::detail
