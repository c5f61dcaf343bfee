// The public BatchSolver: checks on arguments, the choice of device, and the clock.
#include <chrono>
#include <sparsa/batch.hpp>

#include "batch/fallback_policy.hpp"
#include "batch/report.hpp"
#include "core/message.hpp"
#include "device/dispatch.hpp"
#include "solve/options.hpp"
#include "solve/select/placement.hpp"
#include "solve/value_map.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa {

using namespace detail;

namespace {

BatchOptions checked_batch_options(const SolverOptions& options) {
  // In the order of MemberMethod.
  const std::size_t method =
      check_choice("method of a batch", options.method, {"auto", "cg", "bicgstab", "direct"});
  const ReadOptions read(options);
  if (read.preconditioner) fail("a batch takes no preconditioner");
  if (std::holds_alternative<Dense>(options.nullspace) ||
      read.settings.get<NullspaceWord>(nullspace_parameter) != NullspaceWord::automatic) {
    fail("a batch takes no nullspace");
  }
  if (options.time_limit) fail("a batch takes no time_limit");
  if (options.callback) fail("a batch takes no progress callback");
  return {options, static_cast<kernels::MemberMethod>(method),
          read.settings.get<Verify>(verify_parameter) == Verify::residual};
}

void check_rows(ConstView view, const char* name, Index members, Index length,
                const char* each = "unknown") {
  check_view(view, name);
  if (view.rows != members || view.cols != length) {
    fail(name, " is ", shape_text(view), ", but must be ", shape_text(members, length),
         ": a row for each system, of one element for each ", each);
  }
}

/// The narrowest scalar type that holds both.
Dtype common_type(Dtype a, Dtype b) {
  const bool single = is_single(a) && is_single(b);
  if (is_complex(a) || is_complex(b)) return single ? Dtype::complex64 : Dtype::complex128;
  return single ? Dtype::float32 : Dtype::float64;
}

}  // namespace

struct BatchSolver::State : BatchFallbackPolicy {
  using BatchFallbackPolicy::BatchFallbackPolicy;
};

BatchSolver::BatchSolver(const Csr& pattern, const SolverOptions& options) {
  const BatchOptions checked = checked_batch_options(options);
  check_square(pattern);
  state_ = std::make_shared<const State>(pattern.to(device_for(pattern, options.device)), checked);
}

BatchReport BatchSolver::solve_into(ConstView values, ConstView b, View x,
                                    std::optional<ConstView> x0) const {
  check_rows(values, "values", values.rows, value_count(), "value that the pattern was given");
  check_rows(b, "b", values.rows, rows());
  check_rows(x, "x", values.rows, rows());
  check_output(x, "x");
  // Rounding them first would solve another system, and check the answer against that.
  if (const Dtype given = common_type(values.dtype, b.dtype);
      common_type(given, x.dtype) != x.dtype) {
    fail<TypeError>("x is ", name_of(x.dtype), ", but values and b need ", name_of(given));
  }
  if (x0) {
    check_rows(*x0, "x0", values.rows, rows());
    check_convertible(x0->dtype, x.dtype, "x0");
  }

  const auto start = std::chrono::steady_clock::now();
  const bool apart = !overlaps(x, values) && !overlaps(x, b) && !(x0 && overlaps(x, *x0));
  const StagedOutput answers(x, apart, false);
  BatchReport report = batch_report(state_->solve({values, b, x0, answers.view()}), x.dtype);
  answers.commit();
  device().synchronize();
  report.device = device().name();
  report.solve_seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  if (report.converged) return report;
  Dense all = Dense::empty(x.rows, x.cols, x.dtype, b.device);
  copy_unchecked(x, all);
  throw BatchConvergenceError(std::move(report), std::move(all));
}

Dense BatchSolver::solve(ConstView values, ConstView b, std::optional<ConstView> x0) const {
  check_view(b, "b");
  Dense x = Dense::empty(b.rows, b.cols, common_type(values.dtype, b.dtype), b.device);
  solve_into(values, b, x, x0);
  return x;
}

Index BatchSolver::rows() const { return state_->pattern().rows(); }
Index BatchSolver::value_count() const { return Access::data(state_->pattern()).assembly.given; }
Device BatchSolver::device() const { return state_->pattern().device(); }

}  // namespace sparsa
