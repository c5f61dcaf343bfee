// A caller's matrix or operator, of any shape, whose products feed a method's own step.
#pragma once

#include <optional>
#include <sparsa/solver.hpp>

#include "dense/kernels/combine.hpp"
#include "dense/views.hpp"
#include "operator/operator.hpp"
#include "sparse/spmv/plan.hpp"

namespace sparsa::detail {

/// The type of a result: as NumPy promotes, except that an operator keeps its precision.
Dtype promoted(const MatrixOrOperator& a, Dtype b);

/// A where the option `device` puts the work, and ready for vectors of the result's type. Throws if
/// it cannot be, or if a matrix is not finite.
MatrixOrOperator placed(const MatrixOrOperator& a, const std::string& device, Dtype result);

class FusedOperator final : public Operator {
 public:
  /// For what `placed` gave. A matrix keeps the plan that this makes.
  FusedOperator(MatrixOrOperator a, Dtype dtype);

  void reserve(int columns) override;
  /// The blocks may also be in double precision.
  void apply(ConstView x, View y) override;
  bool capturable() const override { return plan_ != nullptr; }

  /// Hands each (A x)_i to a step that reduces: within the product's kernel if A is a matrix.
  template <class Step>
  void multiply(ConstView x, const Step& step) {
    using T = typename Step::Input;
    const auto columns = static_cast<int>(x.cols);
    if (plan_ != nullptr) {
      return plan_->multiply<T>(elements<T>(x), columns, step, scratch_, Reducer{});
    }
    apply(x, {scratch_.as(), dtype_, device_, rows_, columns, columns, 1});
    sweep(device_, {rows_, columns}, kernels::TakeProduct<Step>{step, scratch_.as<T>()}, Reducer{});
  }

  /// A vector that looks random, and A times it, in double precision. Throws ValueError if that is
  /// not finite.
  std::pair<Block, Block> probe();

  /// Null for an operator.
  const Csr* matrix() const { return std::get_if<Csr>(&a_); }
  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  Dtype dtype() const { return dtype_; }
  Device device() const { return device_; }

 private:
  MatrixOrOperator a_;
  Dtype dtype_;
  Device device_;
  Index rows_;
  Index cols_;
  const SpmvPlan* plan_ = nullptr;
  /// The plan's, or room for an operator's product.
  Buffer scratch_;
  int reserved_ = 0;
};

}  // namespace sparsa::detail
