// A few steps of a method from zero, as an operator. Nothing checks the answer.
#pragma once

#include "krylov/method_type.hpp"

namespace sparsa::detail {

class FixedSolve final : public Operator {
 public:
  /// The operators outlive it.
  struct Setup {
    const MethodType& method;
    Settings settings;
    Operator& a;
    Operator* preconditioner;
    double sign;
    Reducer reducer;
    Index steps;
    /// A column stops sooner if its residual falls by this factor.
    double rtol;
    double atol = 0;
  };

  FixedSolve(Setup setup, Device device, Dtype dtype, Index rows)
      : setup_(std::move(setup)), shape_(nullptr, dtype, device, rows, 0, 0, 1) {}

  double sign() const { return setup_.sign; }

  void reserve(int columns) override;
  /// It must come before an application.
  void calibrate(ConstView b) override;
  void apply(ConstView b, View x) override;
  bool capturable() const override;

  /// The same steps, but rtol is relative to `reference`, and a column that falls short becomes
  /// NaN. It never waits for a GPU. Only the outermost iteration may be this.
  void solve_or_spoil(ConstView b, ConstView reference, View x);

 private:
  void load(ConstView b, ConstView reference);
  void iterate(bool watched);
  void finish(View x, bool strict);
  kernels::MonitorRef monitor() const;

  Setup setup_;
  View shape_;
  Block r_;
  Block x_;
  Buffer gains_;
  Buffer running_;
  Buffer progress_;
  std::unique_ptr<Method> method_;
};

}  // namespace sparsa::detail
