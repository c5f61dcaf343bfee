#include "solve/column.hpp"

#include <algorithm>
#include <cmath>

namespace sparsa::detail {
namespace {

using kernels::Stop;

/// A further run must cut the residual to this fraction, or the answer has stopped improving.
constexpr double enough_gain = 0.7;
/// A backward error of this many epsilons is what rounding the exact answer may leave.
constexpr double floor_epsilons = 4;

}  // namespace

Column::Column(const Check& check, const Goal& goal)
    : goal_(goal), check_(check), cap_(goal.maxiter) {
  result_.tolerance = check.b > 0 ? std::max(goal.rtol, goal.atol * check.scale / check.b) : 0;
  result_.history.push_back(residual());
  result_.inconsistency = check.b > 0 ? relative(check.null_b) : 0;
  // Rounding alone leaves any b a little outside the range.
  inconsistent_ =
      result_.inconsistency > std::max(result_.tolerance, floor_epsilons * goal.epsilon);
  if (!std::isfinite(residual())) {
    end("diverged");
  } else if (meets_tolerance(check)) {
    result_.converged = true;
    end("tolerance");
  } else if (goal.maxiter == 0) {
    end("maxiter");
  } else if (check.reducible == 0) {
    end("stagnation");
  }
}

bool Column::troubled() const {
  const bool failed = stalled() || reason() == "indefinite" || reason() == "diverged" ||
                      reason() == "slow" || reason() == "maxiter" ||
                      (reason() == "precision_limit" && !result_.converged && !masked_);
  return failed && (goal_.maxiter_renews || iterations() < cap_) && check_.reducible > 0 &&
         std::isfinite(check_.r);
}

void Column::reopen() {
  result_.reason.clear();
  breakdowns_ = 0;
  if (goal_.maxiter_renews) cap_ = iterations() + goal_.maxiter;
}

void Column::set_aside(const Check& fresh) {
  if (nearer_than_aside()) aside_ = {check_, reason()};
  check_ = fresh;
  runs_ = 0;
}

bool Column::take_back() {
  if (!aside_ || result_.converged || masked_ || nearer_than_aside()) return false;
  check_ = aside_->check;
  if (aside_->reason == "precision_limit") end("precision_limit");
  return true;
}

double Column::estimate(const ColumnRun& run) const {
  return run.history.empty() ? result_.history.back() : run.history.back() / unit_;
}

double Column::shortfall(const Check& check) const {
  if (inconsistent_) return relative(check.reducible);
  return std::isnan(weighted(check)) ? NAN : std::max(residual(check), weighted(check) / leeway);
}

std::pair<double, double> Column::distance(const Check& check) const {
  // With heavy rows, even the rounded exact answer may have a larger residual than zero has.
  const bool solves_scaled = !inconsistent_ && weighted(check) <= std::sqrt(goal_.epsilon);
  const double left = shortfall(check);
  return {solves_scaled ? std::min(left, 0.5) : left, left};
}

double Column::plain_target() const {
  double target = result_.tolerance * check_.b;
  if (result_.inconsistency < result_.tolerance) {
    // No iteration lowers the part of the residual that is b's in the null space.
    target *= std::sqrt(1 - std::pow(result_.inconsistency / result_.tolerance, 2));
  }
  // A later run aims lower, or its own drift would leave it just short again.
  if (runs_ > 0) target /= 2;
  if (!inconsistent_ && (residual() <= result_.tolerance ||
                         (runs_ > 0 && weighted(check_) > leeway * result_.tolerance))) {
    // Heavy rows hide the others. Under this norm the row-scaled residual meets the tolerance.
    const double weighted_b = check_.weighted_b * (check_.scale / check_.weighted_scale);
    target = std::min(target, result_.tolerance * weighted_b / goal_.heaviest_weight);
  }
  return target;
}

double Column::weighted_target() const {
  // The plain residual falls only roughly in step with this one, so a later run aims far lower.
  const double excess = worst_residual() / result_.tolerance;
  return check_.weighted_r / excess / (runs_ > 0 ? 100 : 1);
}

void Column::plan(ColumnRun& run, const Manner& manner) {
  run.history.clear();
  run.stop = open() ? Stop::running : Stop::idle;
  if (!open()) return;
  unit_ = manner.weighted ? check_.weighted_b : check_.b;
  run.start = manner.weighted ? check_.weighted_r : check_.reducible;
  // Below this the method's scalars would underflow.
  const double least = goal_.epsilon * goal_.epsilon * run.start;
  run.target = std::max(least, manner.weighted ? weighted_target() : plain_target());

  const Index allowance = manner.allowance(std::log10(run.start / run.target));
  run.limit = allowance > 0 ? std::min(cap_, run.iterations + allowance) : cap_;
  run.patience = manner.patience;
}

bool Column::judge(const ColumnRun& run, const Check& check, const Manner& manner,
                   const char* interruption) {
  result_.iterations = run.iterations;
  for (const double norm : run.history) result_.history.push_back(norm / unit_);
  if (manner.blind) result_.history.push_back(residual(check));

  const double before = shortfall(check_);
  const double after = shortfall(check);
  const bool gained = after < enough_gain * before;
  const bool spent = run.iterations >= cap_;
  const bool first = runs_ == 0;
  if (run.stop == Stop::target) ++runs_;
  const bool cut_short = run.stop == Stop::cancelled || (run.stop == Stop::maxiter && spent);
  const bool trusted =
      (run.stop == Stop::target && !manner.blind) || (cut_short && manner.error_always_falls);
  const bool kept =
      std::isfinite(after) &&
      ((first && trusted) || distance(check) <= distance(check_) || meets_tolerance(check));
  if (kept) check_ = check;
  settled_ = run.stop == Stop::target && std::isfinite(after) &&
             check.largest_step <= std::sqrt(goal_.epsilon) * check.largest_x;

  if (meets_tolerance(check_)) {
    result_.converged = true;
    end("tolerance");
  } else if (run.stop == Stop::cancelled) {
    end(interruption);
  } else if (run.stop == Stop::diverged || !std::isfinite(after)) {
    end("diverged");
  } else if (run.stop == Stop::indefinite && first) {
    end("indefinite");
  } else if (spent) {
    end("maxiter");
  } else if (run.stop == Stop::stalled || run.stop == Stop::maxiter || check_.reducible == 0) {
    end("stagnation");
  } else if (run.stop == Stop::breakdown) {
    // A restart takes another shadow residual, so one is worth trying even without a gain.
    breakdowns_ = gained ? 0 : breakdowns_ + 1;
    if (breakdowns_ > 1) end("breakdown");
  } else if ((!first || !kept) && !gained) {
    end(run.stop == Stop::indefinite ? "indefinite" : "stagnation");
  }
  return kept;
}

void Column::explain_stall(const Check& terms, double suspect,
                           const std::function<bool()>& steps_show_error) {
  const double floor = floor_epsilons * goal_.epsilon;
  if ((inconsistent_ ? check_.reducible : check_.r) > floor * terms.magnitude) return;
  // Heavy rows may be at their floor while the others are not solved at all.
  if (!inconsistent_ && weighted(check_) > leeway * result_.tolerance &&
      check_.weighted_r > leeway * floor * terms.weighted_magnitude) {
    return;
  }
  end("precision_limit");
  const double worst = inconsistent_ ? shortfall(check_) : worst_residual();
  const double most = std::min(leeway * result_.tolerance, suspect);
  // As where stiff equations lie beside identity rows, and those hold all of b.
  masked_ =
      worst > most && !inconsistent_ && settled_ && weighted(check_) <= most && steps_show_error();
  result_.converged = goal_.floor_suffices && worst <= most;
}

ColumnResult Column::result() const {
  ColumnResult result = result_;
  result.reached_target = result.converged;
  if (result.reason == "slow") result.reason = "stagnation";
  if (inconsistent_ && result.reason != "cancelled") {
    result.converged = false;
    result.reason = "inconsistent";
  }
  result.residual = residual();
  result.weighted_residual = weighted(check_);
  return result;
}

}  // namespace sparsa::detail
