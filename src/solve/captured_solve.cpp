#include "solve/captured_solve.hpp"

#include "device/dispatch.hpp"
#include "solve/verify/kernels/verify.hpp"

namespace sparsa::detail {

void queue_solve(FixedSolve::Setup setup, const Matrix& a, const Analysis& analysis,
                 Nullspace* nullspace, ConstView b, View x, std::optional<ConstView> x0) {
  const Device device = a.device();
  const Block rhs = packed_copy(b, device, a.dtype);
  const Block answer(device, a.dtype, b.rows, b.cols);
  const Block residual(device, a.dtype, b.rows, b.cols);
  const Block step(device, a.dtype, b.rows, b.cols);
  x0 ? copy_unchecked(*x0, answer) : fill(answer, 0);
  if (analysis.dirichlet_row >= 0) {
    const Block wide = packed_copy(b, device, widened(a.dtype));
    with_scalar(a.dtype, [&]<class T>(T) {
      sweep(device, extent_of(answer),
            kernels::SetDirichletRows<T>{a.ref<T>(), analysis.kinds.as<kernels::RowKind>(),
                                         analysis.diagonal.as<T>(), wide.as<kernels::Wide<T>>(),
                                         answer.as<T>()});
    });
  }
  setup.a.apply(answer, residual);
  add_blocks(rhs, -1, residual, residual);

  FixedSolve steps(std::move(setup), device, a.dtype, b.rows);
  steps.reserve(static_cast<int>(b.cols));
  steps.calibrate(residual);
  steps.solve_or_spoil(residual, rhs, step);
  add_blocks(answer, 1, step, answer);
  if (nullspace != nullptr) nullspace->project(answer);
  copy_unchecked(answer, x);
}

}  // namespace sparsa::detail
