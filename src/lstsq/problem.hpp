// The matrix of a least-squares problem, with damp I under it, and the norms of its columns.
#pragma once

#include "kernels/bidiagonal.hpp"
#include "solve/fused_operator.hpp"

namespace sparsa::detail {

struct PenaltyRows {
  /// 1 over the norm of each row of the matrix, or 0.
  Buffer weights;
  /// About how many times heavier than the rest they are.
  double ratio = 1;
  /// Their number, and that of the columns that they make heavy.
  Index rows = 0;
  Index cols = 0;
};

class LstsqProblem {
 public:
  /// For what `placed` gave, which has rows and columns.
  LstsqProblem(const MatrixOrOperator& given, Dtype dtype, double damp);

  /// Throws ValueError if an operator's two products do not belong together.
  void check_adjoint();

  /// The columns' norms, and 1 over them or 0 for an empty one. An operator's are all taken to be
  /// their quadratic mean.
  kernels::RowFactors norms() const { return {norms_.as<double>(), largest_norm_}; }
  kernels::RowFactors weights() const { return {weights_.as<double>(), largest_weight_}; }
  /// The largest norm over the least that is not zero.
  double spread() const { return largest_norm_ * largest_weight_; }

  /// Empty for an operator, and for a matrix that has none.
  PenaltyRows penalty_rows() const;

  /// The weights if `by_column`, else one power of two that brings the largest norm near 1.
  kernels::ColumnScaling scaling(bool by_column) const;

  FusedOperator a;
  FusedOperator adjoint;
  double damp;

 private:
  Buffer norms_;
  Buffer weights_;
  double largest_norm_ = 0;
  double largest_weight_ = 0;
};

}  // namespace sparsa::detail
