#include "solve/refinement.hpp"

#include <algorithm>
#include <cmath>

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
    if (!std::isfinite(residual(check))) {
      result_.reason = "diverged";
    } else if (meets_tolerance()) {
      succeed("tolerance");
    } else if (goal.maxiter == 0) {
      result_.reason = "maxiter";
    }
  }

  bool open() const { return result_.reason.empty(); }
  bool stalled() const { return result_.reason == "stagnation"; }
  double relative(double norm) const { return norm / check_.b; }

  void plan(ColumnRun& run) const {
    run.stop = open() ? Stop::running : Stop::idle;
    if (!open()) return;
    run.limit = goal_.maxiter;
    run.start = check_.r;
    run.target = result_.tolerance * check_.b;
    // A later run aims lower, or its own drift would leave it just short again.
    if (runs_ > 0) run.target /= 2;
    if (residual(check_) <= result_.tolerance ||
        (runs_ > 0 && weighted(check_) > leeway * result_.tolerance)) {
      // Heavy rows hide the others. Under this norm the row-scaled residual meets the tolerance.
      const double weighted_b = check_.weighted_b * (check_.scale / check_.weighted_scale);
      run.target = std::min(run.target, result_.tolerance * weighted_b / goal_.heaviest_weight);
    }
    // Below this the method's scalars would underflow.
    run.target = std::max(run.target, goal_.epsilon * goal_.epsilon * check_.r);
  }

  /// Returns false if the run made the answer worse, and is to be undone.
  bool judge(const ColumnRun& run, const ColumnCheck& check) {
    const double before = shortfall(check_);
    const double after = shortfall(check);
    const bool first = runs_++ == 0;
    const bool kept = std::isfinite(after) && (first || after <= before || meets_tolerance(check));
    if (kept) check_ = check;

    if (meets_tolerance()) {
      succeed("tolerance");
    } else if (run.stop == Stop::cancelled) {
      result_.reason = "cancelled";
    } else if (run.stop == Stop::diverged || !std::isfinite(after)) {
      result_.reason = "diverged";
    } else if (run.stop == Stop::indefinite && first) {
      result_.reason = "indefinite";
    } else if (run.iterations >= goal_.maxiter) {
      result_.reason = "maxiter";
    } else if (!first && !(after < enough_gain * before)) {
      result_.reason = run.stop == Stop::indefinite ? "indefinite" : "stagnation";
    }
    return kept;
  }

  /// Tells an answer that is as good as the precision allows from one that merely stalled.
  void explain_stall(double magnitude) {
    if (check_.r > floor_epsilons * goal_.epsilon * magnitude) return;
    result_.reason = "precision_limit";
    result_.converged = goal_.floor_suffices &&
                        std::max(residual(check_), weighted(check_)) <= leeway * result_.tolerance;
  }

  ColumnResult result(const ColumnRun& run) const {
    ColumnResult result = result_;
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
  static double shortfall(const ColumnCheck& check) {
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
  int runs_ = 0;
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

}  // namespace

std::vector<ColumnResult> refine(Verifier& verifier, Iteration& iteration,
                                 const Verifier::Checks& first, const Goal& goal,
                                 const std::function<bool(const Progress&)>& progress) {
  const auto count = static_cast<int>(first.size());
  std::vector<Column> columns;
  columns.reserve(count);
  for (const ColumnCheck& check : first) columns.emplace_back(check, goal);
  std::vector<ColumnRun> runs(count);

  while (std::ranges::any_of(columns, &Column::open)) {
    std::uint32_t taking_part = 0;
    for (int c = 0; c < count; ++c) {
      columns[c].plan(runs[c]);
      if (columns[c].open()) taking_part |= 1U << c;
    }
    iteration.run(runs, [&] { return !progress || progress(progress_of(columns, runs)); });
    const Verifier::Checks checks = verifier.correct(taking_part);
    for (int c = 0; c < count; ++c) {
      if (columns[c].open() && !columns[c].judge(runs[c], checks[c])) verifier.undo(c);
    }
  }

  if (std::ranges::any_of(columns, &Column::stalled)) {
    const Verifier::Checks checks = verifier.measure_terms();
    for (int c = 0; c < count; ++c) {
      if (columns[c].stalled()) columns[c].explain_stall(checks[c].magnitude);
    }
  }
  std::vector<ColumnResult> results;
  results.reserve(count);
  for (int c = 0; c < count; ++c) results.push_back(columns[c].result(runs[c]));
  return results;
}

}  // namespace sparsa::detail
