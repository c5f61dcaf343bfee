#include "lstsq/converge.hpp"

#include "device/dispatch.hpp"

namespace sparsa::detail {
namespace {

using kernels::over;
using kernels::Stop;

/// What penalty rows can hide.
struct Perils {
  /// They are too few to determine x.
  bool light_rows_matter;
  /// They leave some of their own unknowns to the other rows, whose part in those elements of the
  /// normal residual is under the tolerance whatever x is.
  bool normal_is_blind;
};

/// One right-hand side, from its first measure to its outcome.
class Verdict {
 public:
  Verdict(const LstsqGoal& goal, const Misfit& first, bool guessed, double epsilon, Perils perils)
      : goal_(goal), best_(first), least_normal_(first.normal), epsilon_(epsilon), perils_(perils) {
    outcome_.history = {over(first.residual, first.b)};
    // Under heavy damping zero passes the test, yet has no digit of x, which one step gives.
    if (meets(first) && (guessed || first.normal == 0 || goal.maxiter == 0)) {
      end("tolerance", true);
    } else if (goal.maxiter == 0) {
      end("maxiter", false);
    }
  }

  bool open() const { return outcome_.reason.empty(); }
  const LstsqOutcome& outcome() const { return outcome_; }

  ColumnRun next_run() const {
    if (!open()) return {};
    return {.stop = Stop::running,
            .iterations = outcome_.iterations,
            .limit = goal_.maxiter,
            .history = {}};
  }

  /// A normal residual, as the run sees it, of `sharpness` is at most 1 as it is judged.
  kernels::LstsqGauge next_gauge(double sharpness) const {
    // A later run aims so low that failing to halve anything can only be the work of rounding.
    const double aim = outcome_.iterations == 0 ? 0.9 * goal_.first_aim : 0.25 * goal_.rtol;
    double bound = aim * over(best_.b, best_.residual);
    if (neglects_rows(best_)) bound = std::min(bound, aim / best_.evened);
    return {.residual_bound = bound, .normal_bound = aim * sharpness};
  }

  /// Returns whether the run's answer is to be kept.
  bool judge(const ColumnRun& run, const Misfit& now) {
    outcome_.iterations = run.iterations;
    for (const double estimate : run.history) {
      outcome_.history.push_back(estimate * best_.residual / best_.b);
    }
    const bool halved = now.residual <= best_.residual / 2 || now.normal <= least_normal_ / 2;
    const bool kept = meets(now) || is_better(now);
    if (kept) best_ = now;
    least_normal_ = std::min(least_normal_, best_.normal);

    if (meets(best_)) {
      end("tolerance", true);
    } else if (run.stop == Stop::diverged || !std::isfinite(now.residual + now.normal)) {
      end("diverged", false);
    } else if (run.iterations >= goal_.maxiter) {
      end("maxiter", false);
    } else if (!kept || !halved) {
      outcome_.swamped = swamped();
      end("precision_limit",
          best_.normal <= goal_.at_precision_limit * best_.b && !outcome_.swamped);
    }
    return kept;
  }

 private:
  /// Penalty rows can make |r| small while the rest are not fitted at all.
  bool neglects_rows(const Misfit& misfit) const { return misfit.evened > 1000 * goal_.rtol; }

  bool meets(const Misfit& misfit) const {
    const bool fits = misfit.residual <= goal_.rtol * misfit.b && !neglects_rows(misfit);
    const double normal_limit = perils_.normal_is_blind ? 0 : goal_.rtol * misfit.residual;
    return std::isfinite(misfit.residual) && (fits || misfit.normal <= normal_limit);
  }

  /// Whether rows that x depends on lie wholly under the tolerance, so that nothing vouches for it.
  bool swamped() const {
    return neglects_rows(best_) &&
           (perils_.normal_is_blind ||
            (perils_.light_rows_matter && best_.residual <= goal_.rtol * best_.b));
  }

  /// Near the answer, |r| changes by less than its rounding, and the normal residual decides.
  bool is_better(const Misfit& now) const {
    const double doubt = 8 * epsilon_ * best_.b;
    return now.residual < best_.residual - doubt ||
           (now.residual <= best_.residual + doubt && now.normal <= best_.normal);
  }

  void end(const char* reason, bool converged) {
    outcome_.reason = reason;
    outcome_.converged = converged;
    outcome_.residual = over(best_.undamped, best_.b);
    outcome_.normal_residual = over(best_.normal, best_.residual);
  }

  const LstsqGoal& goal_;
  Misfit best_;
  double least_normal_;
  double epsilon_;
  Perils perils_;
  LstsqOutcome outcome_;
};

/// A guess is dropped where b is zero, and where it is so far off that its residual overflows.
std::vector<Misfit> first_measure(Fit& fit, std::optional<ConstView> x0) {
  if (!x0) return fit.measure();
  copy_unchecked(*x0, fit.x());
  std::vector<Misfit> misfits = fit.measure();
  bool dropped = false;
  for (Index c = 0; c < x0->cols; ++c) {
    if (misfits[c].b > 0 && std::isfinite(misfits[c].residual + misfits[c].normal)) continue;
    fill(fit.x().columns(c), 0);
    dropped = true;
  }
  return dropped ? fit.measure() : misfits;
}

}  // namespace

LstsqGoal::LstsqGoal(const LstsqOptions& options, const LstsqProblem& problem)
    : rtol(options.rtol.value_or(is_single(problem.a.dtype()) ? 1e-5 : 1e-8)),
      at_precision_limit(options.rtol ? rtol : 1000 * rtol),
      first_aim(options.rtol || is_single(problem.a.dtype()) ? rtol : 1e-12),
      maxiter(options.maxiter.value_or(
          std::max<Index>(100000, 10 * std::min(problem.a.rows(), problem.a.cols())))) {}

std::vector<LstsqOutcome> converge(LstsqProblem& problem, const FitSetup& setup,
                                   const LstsqGoal& goal, ConstView b, std::optional<ConstView> x0,
                                   View x) {
  Fit fit(problem, setup, b);
  const PenaltyRows& penalties = setup.penalties;
  const Perils perils{
      .light_rows_matter = penalties.weights && penalties.rows < problem.a.cols(),
      .normal_is_blind = penalties.rows < penalties.cols && penalties.ratio * goal.rtol > 0.1};
  std::vector<Verdict> verdicts;
  for (const Misfit& first : first_measure(fit, x0)) {
    verdicts.emplace_back(goal, first, x0.has_value(), epsilon_of(x.dtype), perils);
  }
  const double sharpness =
      setup.scaled ? 1 : over(problem.scaling(false).all, problem.weights().all);

  while (std::ranges::any_of(verdicts, &Verdict::open)) {
    std::vector<ColumnRun> runs;
    std::vector<kernels::LstsqGauge> gauges;
    for (const Verdict& verdict : verdicts) {
      runs.push_back(verdict.next_run());
      gauges.push_back(verdict.next_gauge(sharpness));
    }
    fit.improve(runs, gauges);
    const std::vector<Misfit>& misfits = fit.measure();
    for (Index c = 0; c < b.cols; ++c) {
      if (verdicts[c].open() && !verdicts[c].judge(runs[c], misfits[c])) fit.undo(c);
    }
  }

  copy_unchecked(fit.x(), x);
  std::vector<LstsqOutcome> outcomes(verdicts.size());
  std::ranges::transform(verdicts, outcomes.begin(), &Verdict::outcome);
  return outcomes;
}

}  // namespace sparsa::detail
