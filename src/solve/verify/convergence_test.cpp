#include "solve/verify/convergence_test.hpp"

#include <algorithm>
#include <cmath>

#include "solve/verify/kernels/error_signs.hpp"

namespace sparsa::detail {
namespace {

using kernels::Evidence;
using kernels::Norms;
using kernels::Stop;
using kernels::Verdict;

/// A further run must cut some measure to this fraction, or the answer has stopped improving.
constexpr double enough_gain = 0.7;
/// So many runs of a Krylov method may each gain under a digit.
constexpr int most_feeble_runs = 4;
/// Products for each digit, assumed until a run has measured them.
constexpr double usual_pace = 4;
/// Past this condition number, a residual at the default tolerance ensures under three digits of x.
constexpr double soft_condition = 1e5;
/// A guess that the caller did not give is improved at least so much, whatever the tolerance.
constexpr double cut_of_own_guess = 0.1;

}  // namespace

ConvergenceTest::ConvergenceTest(const Check& check, const Goal& goal)
    : goal_(goal),
      standard_(kernels::Standard::of(goal.rtol.value_or(-1),
                                      ratio(goal.atol * check.scale.plain, check.b.plain),
                                      goal.single)),
      now_{check, {.residual = residual(check), .backward = 1}},
      cap_(goal.maxiter),
      aim_(standard_.rtol) {
  result_.tolerance = check.b.plain > 0 ? standard_.rtol : 0;
  result_.history.push_back(residual());
  result_.inconsistency = ratio(check.null_b, check.b.plain);
  result_.stranded_row = check.found.flagged(kernels::MeasureInput<double>::stranded_row);
  // Rounding alone leaves any b a little outside the range.
  inconsistent_ = result_.inconsistency > std::max(standard_.rtol, 4 * standard_.epsilon);
  course_.least.fill(INFINITY);
  if (!std::isfinite(residual())) {
    end(Reason::diverged);
  } else if (check.b.plain == 0) {
    now_.evidence = {};
    accept(now_.evidence);
  } else if (!inconsistent_ && !goal.residual_only &&
             check.stranded_b > standard_.rtol * check.b.plain) {
    // If only the residual is verified, as for SciPy's callers, the other rows are still solved.
    end(Reason::inconsistent);
  }
}

bool ConvergenceTest::failed() const {
  return !open() && !result_.converged && reason() != Reason::cancelled &&
         reason() != Reason::inconsistent &&
         (reason() != Reason::precision_limit || now_.evidence.singular);
}

bool ConvergenceTest::troubled() const {
  return failed() && reason() != Reason::time_limit &&
         (goal_.maxiter_renews || iterations() < cap_) && now_.check.reducible.plain > 0 &&
         std::isfinite(now_.check.r.plain);
}

bool ConvergenceTest::may_stand() const {
  const double left = reducible(now_.check).plain;
  const double enough = std::min(standard_.rtol, goal_.trial > 0 ? standard_.epsilon : INFINITY);
  return open() && (left <= enough || goal_.maxiter == 0);
}

double ConvergenceTest::estimate(const ColumnRun& run) const {
  return run.history.empty() ? result_.history.back() : run.history.back() / unit_;
}

// CG gains a digit in about 1.15 sqrt(k) steps, where k is the condition number of M A.
double ConvergenceTest::amplification(const RunPolicy& policy) const {
  if (policy.blind) return 2;
  const double pace = course_.runs > 0 ? course_.pace : usual_pace;
  const double seen = std::max(std::pow(pace / 1.15, 2), course_.amplification);
  return std::max(2.0, std::min(seen, policy.trust.condition_bound));
}

void ConvergenceTest::reopen() {
  result_.cause = Reason::none;
  course_ = {};
  course_.least.fill(INFINITY);
  progress();
  if (goal_.maxiter_renews) cap_ = iterations() + goal_.maxiter;
}

void ConvergenceTest::start_over(const Check& fresh) {
  now_ = {fresh, {.residual = residual(fresh), .backward = 1}};
  weighed_ = false;
  runs_ = 0;
  if (std::exchange(goal_.trial, 0) > 0) goal_.guessed = false;
}

bool ConvergenceTest::set_aside() {
  if (!weighed_ || aside_is_better()) return false;
  aside_ = now_;
  return true;
}

double ConvergenceTest::shortfall(const Check& check) const {
  const Norms left = reducible(check);
  return std::isfinite(check.r.plain + left.weighted)
             ? std::max(left.plain, left.weighted / kernels::residual_leeway)
             : NAN;
}

std::array<double, 3> ConvergenceTest::distance(const Answer& answer) const {
  const Evidence& found = answer.evidence;
  const double left = std::max(shortfall(answer.check), found.residual);
  if (found.fits(standard_)) {
    return {0, found.error(), left};
  }
  // With badly scaled rows, even the rounded exact solution may have a larger residual than x = 0.
  const bool solves_scaled =
      !inconsistent_ && weighted(answer.check) <= std::sqrt(standard_.epsilon);
  return {1, solves_scaled ? std::min(left, 0.5) : left, left};
}

double ConvergenceTest::backward_error(const Check& check) const {
  const double rowwise = check.signs.backward;
  if (!goal_.matrix_free) return rowwise;
  // In a few rows, random probes greatly underestimate an operator's |A| |x|.
  return std::clamp(ratio(check.reducible.weighted, check.signs.terms), rowwise / 30, rowwise);
}

double ConvergenceTest::shown_error(const Check& check, const RunPolicy& policy) const {
  const kernels::ErrorSigns& signs = check.signs;
  // M r is too small if the matrix has shrunk since a reused hierarchy was built.
  const double scale = policy.trust.to_scale ? std::max(signs.calibration, 1.0) : signs.calibration;
  double error = amplification(policy) *
                 std::max(scale * std::max(signs.change, signs.step), backward_error(check));
  double level = 2 * standard_.error;
  for (const double count : signs.changed) {
    if (count > kernels::least_field * static_cast<double>(goal_.rows))
      error = std::max(error, 10 * level);
    level *= kernels::MeasureChange<double>::spacing;
  }
  return std::max(error, standard_.epsilon / 2);
}

bool ConvergenceTest::met_soft_mode() const {
  return condition_ > (goal_.single ? soft_condition / 1000 : soft_condition);
}

void ConvergenceTest::weigh(const Check& check, const RunPolicy& policy) {
  const kernels::ErrorSigns& signs = check.signs;
  const Trust& trust = policy.trust;
  const Norms left = reducible(check);
  weighed_ = true;
  now_ = {check, {.residual = inconsistent_ ? left.plain : residual(check)}};
  Evidence& found = now_.evidence;
  found.backward = backward_error(check);
  const bool solved =
      std::min(left.plain, left.weighted) <= std::max(standard_.rtol, standard_.epsilon);
  found.settled = goal_.matrix_free
                      ? course_.steady && found.backward <= standard_.rounding()
                      : check.largest_r.plain == 0 || (solved && 8 * left.plain <= found.residual);
  if (found.residual > standard_.rtol && !policy.damped) {
    // Rounding A's entries could make such an x a null vector.
    const bool null = check.b.weighted < standard_.epsilon / 2 * signs.terms ||
                      (policy.error_always_falls && signs.margin < standard_.epsilon / 2);
    found.singular = policy.blind ? policy.singular() : null && !trust.regular;
  }

  if (goal_.residual_only) {
    found.shown = standard_.error *
                  ratio(left.weighted, kernels::residual_leeway * std::max(standard_.rtol, 1e-300));
    found.hidden_condition = now_.suspected_condition = 0;
  } else {
    found.shown = shown_error(check, policy);
    const bool complete = trust.complete && course_.pace <= trust.slowest_pace;
    // A guess may be wrong in modes that a short run never meets.
    const double least = goal_.guessed && !complete ? ratio(signs.terms, check.b.weighted) : 1;
    // By default the backward error must fall to rounding level, and below it if there is a
    // near-null mode, as a factorisation's does on average. An exact x is exempt: from an exact
    // guess, an exact M, or a system so small that the Krylov space was exhausted.
    const bool exact_guess = iterations() == 0 && found.backward <= standard_.exact();
    const bool exact = exact_guess || (runs_ == 1 && (iterations() <= 2 || goal_.rows < 100) &&
                                       found.backward <= standard_.rounding());
    const double depth =
        met_soft_mode() && !goal_.matrix_free ? standard_.epsilon / 8 : standard_.rounding();
    const double thorough = complete || exact || standard_.stated ? 1 : standard_.error / depth;
    // A rigorous bound needs no safety factor.
    const double bound = std::max(signs.bound / 10, standard_.epsilon);
    const double most =
        exact_guess ? 1
                    : std::min({trust.condition_bound, std::max(1.0, bound / signs.backward),
                                100 * standard_.error / standard_.epsilon});
    found.shown = std::min(found.shown, bound);
    now_.suspected_condition = std::min(std::max(trust.suspected_condition, least), most);
    found.hidden_condition = std::max(now_.suspected_condition, std::min(thorough, most));
    // A field that is small by cancellation shows no error, so a tight tolerance gets one
    // refinement.
    const bool tight = standard_.rtol < kernels::Standard::of(-1, 0, goal_.single).rtol;
    if (policy.blind && tight && runs_ == 1 && iterations() < cap_ &&
        found.backward > standard_.rounding()) {
      found.hidden_condition =
          std::max(found.hidden_condition, standard_.error / standard_.rounding());
    }
    if (trust.singular && found.backward <= standard_.rounding()) found = as_singular(now_);
  }
  // x has underflowed to zero, though b has not.
  const double least_normal = goal_.single ? 0x1p-126 : 0x1p-1022;
  if (found.settled && check.largest_x == 0 && check.b.plain > check.scale.plain * least_normal) {
    found.settled = false;
    found.backward = 1;
  }
}

// A singular system has many solutions, so only the backward error counts.
Evidence ConvergenceTest::as_singular(const Answer& answer) const {
  Evidence found = answer.evidence;
  found.backward = std::min(found.backward, reducible(answer.check).weighted);
  found.shown = standard_.epsilon / 2;
  found.hidden_condition = 1;
  return found;
}

bool ConvergenceTest::accept(const Evidence& evidence) {
  const Verdict verdict = kernels::judge(evidence, standard_);
  if (verdict == Verdict::unfinished) return false;
  result_.converged = is_success(verdict);
  end(verdict == Verdict::tolerance ? Reason::tolerance : Reason::precision_limit);
  return true;
}

void ConvergenceTest::begin(const Check& check, const RunPolicy& policy) {
  if (may_stand()) {
    weigh(check, policy);
    const bool exact = now_.evidence.backward <= standard_.exact();
    const bool improves = goal_.guessed && !standard_.stated && !goal_.residual_only && !exact;
    if (!improves && accept(now_.evidence)) return;
    if (goal_.maxiter == 0 || check.reducible.plain == 0) {
      return end(goal_.maxiter == 0 ? Reason::maxiter : Reason::stagnation);
    }
  }
  progress();
}

double ConvergenceTest::cut(const RunPolicy& policy) const {
  const Evidence& found = now_.evidence;
  const Norms left = reducible(now_.check);
  double tolerance = standard_.rtol;
  if (result_.inconsistency < tolerance) {
    // No iteration reduces the part of b outside A's range, so aim lower for the rest.
    tolerance *= std::sqrt(1 - std::pow(result_.inconsistency / tolerance, 2));
  }

  double cut = 1;
  if (runs_ > 0 && 2 * left.plain <= found.residual && found.residual > standard_.rtol) {
    // Rounding x limits the residual. Iterate just far enough to confirm that.
    cut =
        std::min(found.residual / (16 * left.plain), std::max(tolerance, standard_.epsilon) /
                                                         (2 * std::min(left.plain, left.weighted)));
  } else if (!weighed_ || found.residual > standard_.rtol) {
    // A later run aims lower, or the drift of its recursive residual would leave it just short
    // again. The plain residual falls only roughly in step with a weighted one.
    cut = tolerance / (policy.weighted ? std::max(left.plain, left.weighted) : left.plain);
    if (runs_ > 0) cut /= policy.weighted ? 100 : 2;
  }
  if (weighed_ && (runs_ > 0 || found.residual <= standard_.rtol)) {
    // The largest reduction that one run reliably attains. It is asked in full if some row has a
    // large backward error.
    const double deepest = goal_.single ? 1e-4 : 1e-10;
    // An operator's backward error stalls at its rounding while the error in a near-null mode still
    // falls, so such a mode gets a wider margin. Otherwise a run that deep would only move x along
    // the null space, if there is one.
    const bool soft = met_soft_mode() || now_.check.signs.terms > 1000 * now_.check.b.weighted;
    const double margin = goal_.matrix_free && !standard_.stated && soft ? 200 : 4;
    const double needed = found.backward > 0.01 ? 0 : standard_.error / (margin * found.error());
    cut = std::min({cut, std::max(needed, deepest), 0.1});
  }
  const bool first_from_guess = goal_.guessed && iterations() == 0 && !goal_.residual_only;
  if (first_from_guess && !standard_.stated) cut = std::min(cut, kernels::cut_of_guess);
  if (goal_.trial > 0 && iterations() == 0) {
    cut = std::min({cut, cut_of_own_guess, goal_.depth / left.plain});
  }
  // Below this the method's scalars would underflow.
  return std::max(cut, standard_.epsilon * standard_.epsilon);
}

void ConvergenceTest::plan(ColumnRun& run, const Check& handed, const RunPolicy& policy) {
  run.history.clear();
  run.stop = open() ? Stop::running : Stop::idle;
  if (!open()) return;
  unit_ = handed.gain * (policy.weighted ? handed.b.weighted : handed.b.plain);
  run.start = handed.handed;
  run.target = cut(policy) * run.start;
  aim_ = run.target / unit_;

  const Index allowance = policy.allowance(std::log10(run.start / run.target));
  run.limit = allowance > 0 ? std::min(cap_, run.iterations + allowance) : cap_;
  if (goal_.trial > 0) run.limit = std::min(run.limit, std::max(goal_.trial, run.iterations + 1));
  run.patience = policy.patience;
  // Rounding makes a singular system slightly inconsistent, which can stall a later run.
  if (run.patience == 0 && runs_ > 0 && now_.evidence.residual <= standard_.rtol) {
    run.patience = 100 + 2 * run.iterations + std::llround(20 * std::sqrt(goal_.rows));
  }
}

bool ConvergenceTest::keeps(const ColumnRun& run, const Check& check, const RunPolicy& policy) {
  const auto steps = static_cast<double>(run.iterations - result_.iterations);
  result_.iterations = run.iterations;
  for (const double norm : run.history) result_.history.push_back(norm / unit_);
  if (policy.blind) result_.history.push_back(residual(check));

  const bool cut_short =
      run.stop == Stop::cancelled || (run.stop == Stop::maxiter && run.iterations >= cap_);
  // A run that finds a hidden mode takes a long step, whose rounding may raise the residual.
  const bool trusted = (run.stop == Stop::target && (!policy.blind || runs_ > 0)) ||
                       (cut_short && policy.error_always_falls && runs_ == 0);
  const Answer trial{check, {.residual = inconsistent_ ? reducible(check).plain : residual(check)}};
  const double after = shortfall(check);
  // Once the residual is within the tolerance, so long a step can only be along a null vector.
  const double condition =
      ratio(check.largest_step,
            now_.check.largest_x * std::max(now_.evidence.backward, standard_.epsilon));
  const bool drifted =
      runs_ > 0 && now_.evidence.residual <= standard_.rtol &&
      (policy.blind ? check.largest_step > 4 * now_.check.largest_x && policy.singular()
                    : condition * standard_.epsilon > 10);
  kept_ = std::isfinite(after) && !drifted &&
          (trusted || after <= shortfall(now_.check) ||
           (!weighed_ && distance(trial) <= distance(now_)));
  if (!std::isfinite(after)) end(Reason::diverged);
  if (run.stop == Stop::target) ++runs_;
  if (!kept_ || policy.blind) return kept_;

  const double digits = run.history.empty() ? 0 : std::log10(run.start / run.history.back());
  course_.pace = std::max(course_.pace, policy.products * steps / std::max(digits, 1.0));
  const double step = ratio(check.largest_step, check.largest_x);
  course_.steady = runs_ > 1 && run.stop == Stop::target && step <= 10 * standard_.error;
  if (weighed_) condition_ = std::max(condition_, condition);
  if (course_.runs++ > 0 && now_.check.signs.step > 0) {
    const double foreseen = now_.check.signs.step * std::max(now_.check.signs.calibration, 1.0);
    course_.amplification = std::max(course_.amplification, step / foreseen);
  }
  return true;
}

double ConvergenceTest::progress() {
  const Check& check = now_.check;
  const std::array measures{check.reducible.plain, check.reducible.weighted, check.largest_r.plain,
                            check.largest_r.weighted,
                            weighed_ && check.signs.step > 0 ? check.signs.step : INFINITY};
  double least = 1;
  for (std::size_t i = 0; i < measures.size(); ++i) {
    if (!(measures[i] < course_.least[i])) continue;
    if (std::isfinite(course_.least[i])) least = std::min(least, measures[i] / course_.least[i]);
    course_.least[i] = measures[i];
  }
  return least;
}

void ConvergenceTest::judge(const ColumnRun& run, const Check& check, const RunPolicy& policy,
                            Reason interruption) {
  const bool first = runs_ == (run.stop == Stop::target ? 1 : 0);
  weigh(check, policy);
  const Evidence& found = now_.evidence;
  if (accept(found) || !open()) return;
  const double gain = progress();
  course_.idle = kept_ && gain < enough_gain ? 0 : course_.idle + 1;
  if (!policy.blind && run.stop == Stop::target && gain > 0.1) ++course_.feeble;
  // Further steps along a null vector would only make x larger.
  const bool adrift = found.singular ? found.settled
                                     : policy.blind && check.signs.step > 0.1 &&
                                           found.residual > standard_.rtol && policy.singular();
  if (run.stop == Stop::target && course_.idle > 0) course_.misled = true;
  const bool moved = kept_ && check.largest_step > standard_.error * check.largest_x;

  if (run.stop == Stop::cancelled) {
    end(interruption);
  } else if (run.stop == Stop::diverged) {
    end(Reason::diverged);
  } else if (run.stop == Stop::indefinite && first) {
    end(Reason::indefinite);
  } else if (run.iterations >= cap_) {
    end(Reason::maxiter);
  } else if (run.stop == Stop::stalled || run.stop == Stop::maxiter || adrift ||
             check.largest_r.plain == 0 || course_.feeble > most_feeble_runs) {
    end(Reason::stagnation);
  } else if (run.stop == Stop::breakdown) {
    // A restart takes another shadow residual, so one is worth trying even without a gain.
    if (course_.idle > 1) end(Reason::breakdown);
  } else if (course_.idle > (moved ? 1 : 0)) {
    end(run.stop == Stop::indefinite ? Reason::indefinite : Reason::stagnation);
  }
}

void ConvergenceTest::note_outside_range(double null_b) {
  outside_ = ratio(null_b, now_.check.b.plain);
  const bool outside = outside_ > std::max(standard_.rtol, 4 * standard_.epsilon);
  if (outside && best().evidence.residual > standard_.rtol) end(Reason::inconsistent);
}

void ConvergenceTest::note_normwise(const Check& check) {
  const double backward = backward_error(check);
  if (!failed() || goal_.residual_only) return;
  Evidence& found = now_.evidence;
  if (backward >= found.backward || backward > standard_.rounding()) return;
  found.shown *= backward / found.backward;
  found.backward = backward;
}

bool ConvergenceTest::stalled_by_singularity() const {
  return troubled() && (best_normwise() <= 4 * standard_.rounding() ||
                        reducible(best().check).plain <= 100 * outside_ || standard_.stated);
}

bool ConvergenceTest::settle(bool singular) {
  if (!failed() || !weighed_) return false;
  const bool takes_back = aside_is_better();
  const Answer best = this->best();
  Evidence found = singular ? as_singular(best) : best.evidence;
  const bool limited =
      reason() == Reason::time_limit || (reason() == Reason::maxiter && !goal_.maxiter_renews);
  found.exhausted = !limited || (iterations() == 0 && found.backward <= standard_.exact());
  // Stalling above rounding level itself indicates a hidden mode, unless the products are inexact.
  const bool inexact = goal_.matrix_free && course_.misled;
  if ((limited || inexact) && !singular) found.hidden_condition = best.suspected_condition;
  if (!accept(found)) return false;
  result_.singular = singular;
  now_ = best;
  // In single precision the matrix may be only ill-conditioned, and x then has no sure digit.
  if (inexact || (singular && !goal_.single)) now_.evidence = found;
  return takes_back;
}

bool ConvergenceTest::conclude(bool singular) {
  // A matrix that appears indefinite only near rounding level is taken as semidefinite.
  const bool semidefinite = reason() == Reason::indefinite && !goal_.single && weighed_ &&
                            best_normwise() <= 1000 * standard_.rounding();
  if (settle(singular || semidefinite)) return true;
  if (result_.converged || !aside_is_better()) return false;
  now_ = *aside_;
  return true;
}

ColumnResult ConvergenceTest::result() const {
  ColumnResult result = result_;
  result.reached_target = result.converged;
  if (result.cause == Reason::slow) result.cause = Reason::stagnation;
  if (inconsistent_ && result.cause != Reason::cancelled) {
    result.converged = false;
    result.cause = Reason::inconsistent;
  }
  result.residual = residual();
  result.weighted_residual = weighted(now_.check);
  // The estimate is relative to x as it is. Past 1 it says only that x has no right digit.
  const double spacing = goal_.single ? 0x1p-149 : 0x1p-1074;
  const double coarseness = now_.check.b.plain > 0 ? spacing / now_.check.largest_x : 0;
  const double error = std::max(now_.evidence.error(), coarseness);
  const double most =
      result.converged ? 1 : std::max(1.0, std::min(residual(), result.weighted_residual));
  result.error = goal_.residual_only ? NAN : error < 1 ? error : most;
  return result;
}

}  // namespace sparsa::detail
