// The complex conjugate of an operator.
#pragma once

#include "dense/views.hpp"
#include "device/dispatch.hpp"
#include "operator/kernels/add_blocks.hpp"
#include "operator/operator.hpp"

namespace sparsa::detail {

class ConjugateOf final : public Operator {
 public:
  ConjugateOf(Device device, Dtype dtype, Index rows) : input_(device, dtype, rows) {}

  /// It must outlive the applications.
  Operator& of(Operator& inner) {
    inner_ = &inner;
    return *this;
  }

  void reserve(int columns) override {
    inner_->reserve(columns);
    const View shape = input_;
    if (shape.cols != columns) input_ = Block(shape.device, shape.dtype, shape.rows, columns);
  }
  void calibrate(ConstView x) override { inner_->calibrate(x); }
  void apply(ConstView x, View y) override {
    conjugate(x, input_);
    inner_->apply(input_, y);
    conjugate(y, y);
  }
  bool capturable() const override { return inner_->capturable(); }

 private:
  static void conjugate(ConstView x, View y) {
    with_scalar(y.dtype, [&]<class T>(T) {
      map(y.device, y.size(), kernels::ConjugateBlock<T>{elements<T>(x), elements<T>(y)});
    });
  }

  Operator* inner_ = nullptr;
  Block input_;
};

}  // namespace sparsa::detail
