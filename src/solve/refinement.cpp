#include "solve/refinement.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace sparsa::detail {
namespace {

using kernels::ColumnCheck;
using kernels::Stop;

/// A further run must cut the residual to this fraction, or the answer has stopped improving.
constexpr double enough_gain = 0.7;
/// A backward error of this many epsilons is what rounding the exact answer may leave.
constexpr double floor_epsilons = 4;

/// The verdict on one column, as its runs come in.
class Column {
 public:
  Column(const ColumnCheck& check, const Goal& goal) : goal_(goal), check_(check) {
    result_.tolerance = check.b > 0 ? std::max(goal.rtol, goal.atol * check.scale / check.b) : 0;
    result_.history.push_back(residual(check));
    result_.inconsistency = check.b > 0 ? relative(check.null_b) : 0;
    // Rounding alone leaves any b a little outside the range.
    inconsistent_ =
        result_.inconsistency > std::max(result_.tolerance, floor_epsilons * goal.epsilon);
    if (!std::isfinite(residual(check))) {
      result_.reason = "diverged";
    } else if (meets_tolerance()) {
      succeed("tolerance");
    } else if (goal.maxiter == 0) {
      result_.reason = "maxiter";
    } else if (check.reducible == 0) {
      result_.reason = "stagnation";
    }
  }

  bool open() const { return result_.reason.empty(); }
  bool stalled() const { return result_.reason == "stagnation" || result_.reason == "breakdown"; }
  /// Whether it failed in a way that another preconditioner might not.
  bool troubled(const ColumnRun& run) const {
    return (stalled() || result_.reason == "indefinite" || result_.reason == "diverged") &&
           run.iterations < goal_.maxiter && check_.reducible > 0 && std::isfinite(check_.r);
  }
  void reopen() {
    result_.reason.clear();
    breakdowns_ = 0;
  }
  double relative(double norm) const { return norm / check_.b; }

  void plan(ColumnRun& run, const Strategy& strategy) const {
    run.stop = open() ? Stop::running : Stop::idle;
    if (!open()) return;
    run.start = check_.reducible;
    run.target = result_.tolerance * check_.b;
    if (result_.inconsistency < result_.tolerance) {
      // No iteration lowers the part of the residual that is b's in the null space.
      run.target *= std::sqrt(1 - std::pow(result_.inconsistency / result_.tolerance, 2));
    }
    // A later run aims lower, or its own drift would leave it just short again.
    if (runs_ > 0) run.target /= 2;
    if (!inconsistent_ && (residual(check_) <= result_.tolerance ||
                           (runs_ > 0 && weighted(check_) > leeway * result_.tolerance))) {
      // Heavy rows hide the others. Under this norm the row-scaled residual meets the tolerance.
      const double weighted_b = check_.weighted_b * (check_.scale / check_.weighted_scale);
      run.target = std::min(run.target, result_.tolerance * weighted_b / goal_.heaviest_weight);
    }
    // Below this the method's scalars would underflow.
    run.target = std::max(run.target, goal_.epsilon * goal_.epsilon * run.start);

    const Index allowance = strategy.allowance(std::log10(run.start / run.target));
    run.limit = allowance > 0 ? std::min(goal_.maxiter, run.iterations + allowance) : goal_.maxiter;
    run.patience = strategy.patience();
  }

  /// Returns false if the run made the answer worse, and is to be undone.
  bool judge(const ColumnRun& run, const ColumnCheck& check, const Strategy& strategy) {
    const double before = shortfall(check_);
    const double after = shortfall(check);
    const bool gained = after < enough_gain * before;
    const bool spent = run.iterations >= goal_.maxiter;
    const bool first = runs_ == 0;
    if (run.stop == Stop::target) ++runs_;
    const bool cut_short = run.stop == Stop::cancelled || (run.stop == Stop::maxiter && spent);
    const bool trusted = run.stop == Stop::target || (cut_short && strategy.error_always_falls());
    const bool kept =
        std::isfinite(after) && ((first && trusted) || after <= before || meets_tolerance(check));
    if (kept) check_ = check;

    if (meets_tolerance()) {
      succeed("tolerance");
    } else if (run.stop == Stop::cancelled) {
      result_.reason = "cancelled";
    } else if (run.stop == Stop::diverged || !std::isfinite(after)) {
      result_.reason = "diverged";
    } else if (run.stop == Stop::indefinite && first) {
      result_.reason = "indefinite";
    } else if (spent) {
      result_.reason = "maxiter";
    } else if (run.stop == Stop::stalled || run.stop == Stop::maxiter || check_.reducible == 0) {
      result_.reason = "stagnation";
    } else if (run.stop == Stop::breakdown) {
      // A restart takes another shadow residual, so one is worth trying even without a gain.
      breakdowns_ = gained ? 0 : breakdowns_ + 1;
      if (breakdowns_ > 1) result_.reason = "breakdown";
    } else if (!first && !gained) {
      result_.reason = run.stop == Stop::indefinite ? "indefinite" : "stagnation";
    }
    return kept;
  }

  /// Tells an answer that is as good as the precision allows from one that merely stalled.
  void explain_stall(double magnitude) {
    if ((inconsistent_ ? check_.reducible : check_.r) > floor_epsilons * goal_.epsilon * magnitude)
      return;
    result_.reason = "precision_limit";
    const double worst =
        inconsistent_ ? shortfall(check_) : std::max(residual(check_), weighted(check_));
    result_.converged = goal_.floor_suffices && worst <= leeway * result_.tolerance;
  }

  ColumnResult result(const ColumnRun& run) const {
    ColumnResult result = result_;
    result.reached_target = result.converged;
    if (inconsistent_ && result.reason != "cancelled") {
      result.converged = false;
      result.reason = "inconsistent";
    }
    result.iterations = run.iterations;
    result.residual = residual(check_);
    result.weighted_residual = weighted(check_);
    for (const double norm : run.history) result.history.push_back(relative(norm));
    return result;
  }

 private:
  static double residual(const ColumnCheck& check) { return check.b > 0 ? check.r / check.b : 0; }
  static double weighted(const ColumnCheck& check) {
    return check.weighted_b > 0 ? check.weighted_r / check.weighted_b : 0;
  }
  /// What must be at most the tolerance; NaN if either residual is.
  double shortfall(const ColumnCheck& check) const {
    if (inconsistent_) return relative(check.reducible);
    return std::isnan(weighted(check)) ? NAN : std::max(residual(check), weighted(check) / leeway);
  }

  bool meets_tolerance(const ColumnCheck& check) const {
    return shortfall(check) <= result_.tolerance;
  }
  bool meets_tolerance() const { return meets_tolerance(check_); }

  void succeed(const char* reason) {
    result_.converged = true;
    result_.reason = reason;
  }

  Goal goal_;
  /// Of the answer that the verifier holds.
  ColumnCheck check_;
  ColumnResult result_;
  /// Then the aim is the least-squares answer.
  bool inconsistent_ = false;
  /// Those that reached their target, and the latest in a row that broke down without a gain.
  int runs_ = 0;
  int breakdowns_ = 0;
};

Progress progress_of(const std::vector<Column>& columns, const std::vector<ColumnRun>& runs) {
  Progress progress;
  for (std::size_t c = 0; c < runs.size(); ++c) {
    progress.iterations = std::max(progress.iterations, runs[c].iterations);
    if (runs[c].history.empty()) continue;
    progress.residual = std::max(progress.residual, columns[c].relative(runs[c].history.back()));
  }
  return progress;
}

/// Runs the open columns until each has a reason to end.
void settle(Verifier& verifier, Strategy& strategy, std::vector<Column>& columns,
            std::vector<ColumnRun>& runs, const std::function<bool(const Progress&)>& progress) {
  const auto count = static_cast<int>(columns.size());
  bool undone = false;
  while (std::ranges::any_of(columns, &Column::open)) {
    if (std::exchange(undone, false)) verifier.remeasure();
    Iteration& iteration = strategy.iteration();
    std::uint32_t taking_part = 0;
    for (int c = 0; c < count; ++c) {
      columns[c].plan(runs[c], strategy);
      if (columns[c].open()) taking_part |= 1U << c;
    }
    iteration.run(runs, [&] { return !progress || progress(progress_of(columns, runs)); });
    const Verifier::Checks checks = verifier.correct(taking_part);
    for (int c = 0; c < count; ++c) {
      if (!columns[c].open() || columns[c].judge(runs[c], checks[c], strategy)) continue;
      verifier.undo(c);
      undone = true;
    }
  }

  if (std::ranges::any_of(columns, &Column::stalled)) {
    const Verifier::Checks checks = verifier.measure_terms();
    for (int c = 0; c < count; ++c) {
      if (columns[c].stalled()) columns[c].explain_stall(checks[c].magnitude);
    }
  }
}

}  // namespace

std::vector<ColumnResult> refine(Verifier& verifier, Strategy& strategy,
                                 const Verifier::Checks& first, const Goal& goal,
                                 const std::function<bool(const Progress&)>& progress) {
  const auto count = static_cast<int>(first.size());
  std::vector<Column> columns;
  columns.reserve(count);
  for (const ColumnCheck& check : first) columns.emplace_back(check, goal);
  std::vector<ColumnRun> runs(count);

  for (;;) {
    settle(verifier, strategy, columns, runs, progress);
    std::vector<int> troubled;
    for (int c = 0; c < count; ++c) {
      if (columns[c].troubled(runs[c])) troubled.push_back(c);
    }
    if (troubled.empty() || !strategy.remedy()) break;
    for (const int c : troubled) columns[c].reopen();
    verifier.remeasure();
  }

  std::vector<ColumnResult> results;
  results.reserve(count);
  for (int c = 0; c < count; ++c) results.push_back(columns[c].result(runs[c]));
  return results;
}

}  // namespace sparsa::detail
