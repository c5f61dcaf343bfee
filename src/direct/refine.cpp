#include "direct/refine.hpp"

#include <numeric>
#include <utility>

#include "analysis/kernels/verdict.hpp"
#include "core/message.hpp"
#include "device/dispatch.hpp"
#include "direct/kernels/direct.hpp"
#include "direct/numeric/factors.hpp"

namespace sparsa::detail {
namespace {

using Errors = kernels::FindResidual<double>;

Errors::Totals find_residual(const Matrix& a, ConstView b, ConstView x, View r, double mask) {
  Extent one_lane = a.pattern->row_extent();
  one_lane.lanes = 1;
  return with_double(a.dtype, [&]<class W>(W) {
    return reduce(
        a.device(), one_lane,
        kernels::FindResidual<W>{a.ref<W>(), elements<W>(b), elements<W>(x), elements<W>(r), mask});
  });
}

void check_finite(const Errors::Totals& errors, Index column, Dtype dtype) {
  if (const Index row = errors.flagged(Errors::bad_b); row >= 0) {
    fail("b is not finite at row ", row, ", column ", column, " (from 0)");
  }
  if (errors.value[Errors::overflow] > 0 ||
      errors.value[Errors::largest_x] > largest_finite(dtype)) {
    fail("the solution for column ", column, " of b overflows ", name_of(dtype));
  }
}

double add_step(ConstView z, View x) {
  return with_double(x.dtype, [&]<class W>(W) {
    return reduce(x.device, {x.rows}, kernels::AddStep<W>{elements<W>(z), elements<W>(x)}).value[0];
  });
}

/// One column's refinement.
class Steps {
 public:
  /// With factors at hand, full accuracy costs little more than the default.
  Steps(Dtype dtype, bool singular)
      : asked_(kernels::Standard::of(-1, 0, is_single(dtype))), singular_(singular) {
    asked_.error = 4 * asked_.epsilon;
  }

  void take(double step) {
    before_ = std::exchange(step_, step);
    ++taken_;
  }

  /// Mask rows that have converged, or their rounding errors would spread to the small elements.
  double mask() const { return idle_ > 0 ? 0x1p-51 : 0; }

  /// Throws ValueError for an answer that is wrong and no longer improves.
  bool finished(const Errors::Totals& errors, Index column) {
    constexpr int most_steps = 30;
    const double residual = errors.value[Errors::residual];
    if (residual == 0) return true;
    const double largest_x = errors.value[Errors::largest_x];
    const double backward = errors.value[Errors::componentwise];
    // The first correction is the error of the first solve, and each step contracts by that ratio.
    const double rate = step_ / (taken_ > 1 ? before_ : largest_x);
    const bool gains = backward < std::exchange(backward_, backward) / 2 ||
                       (rate < 0.7 && step_ > asked_.epsilon * largest_x);
    // A small field may have no correct digit yet, however fast its error falls.
    idle_ = gains ? 0 : idle_ + 1;
    const int most_idle = backward > asked_.rounding() && !singular_ ? 3 : 0;
    kernels::Evidence found{.residual = residual / errors.value[Errors::largest_b],
                            .backward = backward,
                            .shown = taken_ > 0 ? std::min(rate, 1.0) * step_ / largest_x : 1,
                            .settled = true,
                            .singular = singular_,
                            .exhausted = idle_ > most_idle || taken_ == most_steps};
    // Where the exact x is zero, the componentwise error is undefined; use the normwise one.
    if (found.exhausted) found.backward = std::min(backward, residual / largest_x);
    // A singular system has no unique solution, so the forward error does not apply.
    if (found.exhausted && singular_) found.shown = found.hidden_condition = 0;
    if (is_success(judge(found, asked_))) return true;
    if (!found.exhausted) return false;
    if (singular_) {
      fail("the matrix is singular, and column ", column,
           " of b is inconsistent with it: a relative residual of ", found.residual, " remains");
    }
    fail("the factors are unstable for column ", column, " of b: a backward error of ",
         found.backward, " remains; use an iterative method");
  }

 private:
  kernels::Standard asked_;
  bool singular_;
  int taken_ = 0;
  int idle_ = 0;
  /// The largest elements of the latest two corrections.
  double step_ = 0;
  double before_ = 0;
  double backward_ = INFINITY;
};

}  // namespace

void solve_refined(Direct& direct, const Matrix& a, Op op, ConstView b, View x) {
  // Each row of these is a column of the system.
  const Block given = packed_copy(b.transposed(), a.device(), a.dtype);
  const Block found(a.device(), a.dtype, b.cols, b.rows);
  const Block work(a.device(), a.dtype, b.cols, b.rows);
  const View rhs = given.view.transposed();
  const View solution = found.view.transposed();
  const View residuals = work.view.transposed();
  direct.solve(rhs, solution, op);

  std::vector<Steps> steps(b.cols, Steps(x.dtype, direct.singular()));
  std::vector<Index> open(b.cols);
  std::iota(open.begin(), open.end(), 0);
  while (!open.empty()) {
    std::vector<Index> improving;
    for (const Index j : open) {
      const auto errors = find_residual(a, rhs.columns(j), solution.columns(j),
                                        residuals.columns(std::ssize(improving)), steps[j].mask());
      check_finite(errors, j, x.dtype);
      if (!steps[j].finished(errors, j)) improving.push_back(j);
    }
    open = std::move(improving);
    const View corrections = residuals.columns(0, std::ssize(open));
    direct.solve(corrections, corrections, op);
    for (Index k = 0; k < corrections.cols; ++k) {
      steps[open[k]].take(add_step(corrections.columns(k), solution.columns(open[k])));
    }
  }
  copy_unchecked(solution, x);
}

}  // namespace sparsa::detail
