#include "krylov/fixed_solve.hpp"

#include "device/dispatch.hpp"
#include "krylov/kernels/fixed_solve.hpp"

namespace sparsa::detail {
namespace {

/// A graph holds every step, and runs the preconditioner in each even after all columns have
/// stopped. Past this many, a wait for the host after each step costs less.
constexpr Index most_captured_steps = 32;

}  // namespace

kernels::MonitorRef FixedSolve::monitor() const {
  return {running_.as<int>(), progress_.as<kernels::ColumnProgress>()};
}

void FixedSolve::reserve(int columns) {
  setup_.a.reserve(columns);
  if (setup_.preconditioner != nullptr) setup_.preconditioner->reserve(columns);
  if (method_ && r_.view.cols == columns) return;
  method_.reset();
  r_ = Block(shape_.device, shape_.dtype, shape_.rows, columns);
  x_ = Block(shape_.device, shape_.dtype, shape_.rows, columns);
  // Zeros say that every column is running.
  progress_ = Buffer::of<kernels::ColumnProgress>(shape_.device, columns).fill(0);
  running_ = Buffer::of<int>(shape_.device, 1);
  copy_bytes(running_.as(), shape_.device, &columns, Device(), sizeof(columns));
  method_ = setup_.method.make({setup_.a, setup_.preconditioner, setup_.sign, r_, x_, monitor(),
                                setup_.reducer, setup_.settings});
}

void FixedSolve::calibrate(ConstView b) {
  if (setup_.preconditioner != nullptr) setup_.preconditioner->calibrate(b);
}

bool FixedSolve::capturable() const {
  return setup_.steps <= most_captured_steps && !setup_.reducer.hook && setup_.a.capturable() &&
         (setup_.preconditioner == nullptr || setup_.preconditioner->capturable());
}

void FixedSolve::apply(ConstView b, View x) {
  with_scalar(x.dtype, [&]<class T>(T) {
    // Past rounding, a method's scalars would only underflow.
    const double rtol = std::max(setup_.rtol, 4 * kernels::epsilon<T>);
    sweep(x.device, extent_of(x),
          kernels::StartFixedSolve<T>{monitor(), setup_.steps, rtol, elements<T>(b), r_.as<T>()},
          setup_.reducer);
  });
  method_->start();
  const bool watched = x.device.is_cpu() || !capturable();
  for (Index step = 0; step < setup_.steps; ++step) {
    if (watched && fetch(running_.as<int>(), x.device) == 0) break;
    method_->iterate();
  }
  method_->conclude(x_);
  copy_block(x_, x);
}

}  // namespace sparsa::detail
