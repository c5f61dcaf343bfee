// A stored matrix as an operator.
#pragma once

#include "operator/operator.hpp"
#include "sparse/spmv/plan.hpp"

namespace sparsa::detail {

class MatrixOperator final : public Operator {
 public:
  explicit MatrixOperator(SpmvPlan plan) : plan_(std::move(plan)) {}

  void reserve(int columns) override;
  void apply(ConstView x, View y) override;
  void apply_dots(ConstView x, View y, ConstView w, kernels::Dots* dots,
                  const Reducer& reducer) override;

  SpmvPlan& plan() { return plan_; }
  const Matrix& matrix() const { return plan_.matrix(); }
  const Buffer& scratch() const { return scratch_; }

 private:
  SpmvPlan plan_;
  Buffer scratch_;
  int reserved_ = 0;
};

}  // namespace sparsa::detail
