#include "krylov/fixed_solve.hpp"

#include "core/poll.hpp"
#include "device/context.hpp"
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
  // Filled with 0xff, no column's state reads as running.
  progress_ = Buffer::of<kernels::ColumnProgress>(shape_.device, columns).fill(0xff);
  running_ = Buffer::of<int>(shape_.device, 1).fill(0);
  gains_ = Buffer::of<double>(shape_.device, columns);
  method_ = setup_.method.make({setup_.a, setup_.preconditioner, setup_.sign, r_, x_, monitor(),
                                setup_.reducer, setup_.settings});
}

void FixedSolve::calibrate(ConstView b) {
  with_scalar(b.dtype, [&]<class T>(T) {
    sweep(b.device, extent_of(b), kernels::FindSolveGain<T>{elements<T>(b), gains_.as<double>()},
          setup_.reducer);
  });
  if (setup_.preconditioner == nullptr) return;
  load(b, b);
  setup_.preconditioner->calibrate(r_);
}

bool FixedSolve::capturable() const {
  return setup_.steps <= most_captured_steps && !setup_.reducer.hook && setup_.a.capturable() &&
         (setup_.preconditioner == nullptr || setup_.preconditioner->capturable());
}

void FixedSolve::load(ConstView b, ConstView reference) {
  with_scalar(b.dtype, [&]<class T>(T) {
    // Past rounding, a method's scalars would only underflow.
    const double rtol = std::max(setup_.rtol, 4 * kernels::epsilon<T>);
    sweep(
        b.device, extent_of(b),
        kernels::StartFixedSolve<T>{monitor(), setup_.steps, rtol, setup_.atol, gains_.as<double>(),
                                    elements<T>(reference), elements<T>(b), r_.as<T>()},
        setup_.reducer);
  });
}

void FixedSolve::iterate(bool watched) {
  for (Index step = 0; step < setup_.steps; ++step) {
    if (watched && fetch(running_.as<int>(), shape_.device) == 0) break;
    method_->iterate();
  }
}

void FixedSolve::finish(View x, bool strict) {
  method_->conclude(x_);
  with_scalar(x.dtype, [&]<class T>(T) {
    sweep(x.device, extent_of(x),
          kernels::FinishFixedSolve<T>{monitor(), strict, gains_.as<double>(), x_.as<T>(),
                                       to_kernel<T>({NAN, NAN}), elements<T>(x)});
  });
}

void FixedSolve::apply(ConstView b, View x) {
  load(b, b);
  method_->start();
  iterate(x.device.is_cpu() || !capturable());
  finish(x, false);
}

void FixedSolve::solve_or_spoil(ConstView b, ConstView reference, View x) {
  load(b, reference);
  method_->start();
  if (x.device.is_cpu()) {
    iterate(true);
  } else {
    // A poll may run the caller's code, whose launches must not be gated.
    const Uninterrupted whole;
    const LaunchGate gate(running_.device(), running_.as<int>());
    iterate(false);
  }
  finish(x, true);
}

}  // namespace sparsa::detail
