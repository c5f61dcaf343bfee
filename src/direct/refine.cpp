#include "direct/refine.hpp"

#include <numeric>
#include <sparsa/blas.hpp>
#include <utility>

#include "device/dispatch.hpp"
#include "device/message.hpp"
#include "direct/factors.hpp"
#include "kernels/direct.hpp"

namespace sparsa::detail {
namespace {

using Errors = kernels::FindResidual<double>;

Errors::Totals find_residual(const Matrix& a, ConstView b, ConstView x, View r) {
  return with_double(a.dtype, [&]<class W>(W) {
    return reduce(
        a.device(), a.pattern->row_extent(),
        kernels::FindResidual<W>{a.ref<W>(), elements<W>(b), elements<W>(x), elements<W>(r)});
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

void check_accurate(const Errors::Totals& errors, Index column, Dtype dtype, bool singular) {
  const double residual = errors.value[Errors::residual];
  // A huge x makes any residual of a singular matrix a small backward error.
  const double size = errors.value[singular ? Errors::largest_b : Errors::largest_x];
  if (residual <= (is_single(dtype) ? 1e-4 : 1e-8) * size) return;
  if (singular) {
    fail("the matrix is singular, and column ", column,
         " of b is inconsistent with it: a relative ", "residual of ", residual / size, " remains");
  }
  fail("the factors are unstable for column ", column, " of b: a backward error of ",
       residual / size, " remains; use an iterative method");
}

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

  constexpr int most_steps = 20;
  const double goal = is_single(x.dtype) ? 0x1p-36 : 0x1p-50;
  std::vector<double> last_error(b.cols, std::numeric_limits<double>::infinity());
  std::vector<Index> open(b.cols);
  std::iota(open.begin(), open.end(), 0);
  for (int step = 0; !open.empty(); ++step) {
    std::vector<Index> improving;
    for (const Index j : open) {
      const auto errors = find_residual(a, rhs.columns(j), solution.columns(j),
                                        residuals.columns(std::ssize(improving)));
      check_finite(errors, j, x.dtype);
      const double error = errors.value[Errors::componentwise];
      if (error > goal && error < std::exchange(last_error[j], error) / 2 && step < most_steps) {
        improving.push_back(j);
      } else {
        check_accurate(errors, j, x.dtype, direct.singular());
      }
    }
    open = std::move(improving);
    const View corrections = residuals.columns(0, std::ssize(open));
    direct.solve(corrections, corrections, op);
    for (Index k = 0; k < corrections.cols; ++k) {
      axpy(1, corrections.columns(k), solution.columns(open[k]));
    }
  }
  copy_unchecked(solution, x);
}

}  // namespace sparsa::detail
