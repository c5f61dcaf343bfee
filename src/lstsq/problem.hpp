// The matrix of a least-squares problem, with damp I under it, and the norms of its columns.
#pragma once

#include "lstsq/kernels/bidiagonal.hpp"
#include "solve/fused_operator.hpp"

namespace sparsa::detail {

/// The sizes of a matrix's rows, without the damping. An operator's are estimates.
struct LstsqRows {
  /// 1 over the norm of each, or 0.
  Buffer weights;
  double largest = 0;
  /// The largest norm over the least that is not zero, each with the damping beside it.
  double spread = 1;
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

  /// The same, but estimated for an operator.
  double column_spread();
  /// Measured when they are first asked for.
  const LstsqRows& rows();

  Index iteration_limit(std::optional<Index> stated) const;
  /// The elements that an iteration on one column reads.
  double iteration_work() const;
  /// Its nominal time. Like all such times it follows from sizes alone, so that choices repeat.
  double iteration_seconds() const;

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
  std::optional<LstsqRows> rows_;
  std::optional<double> column_spread_;
};

}  // namespace sparsa::detail
