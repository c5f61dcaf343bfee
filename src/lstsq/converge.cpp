#include "lstsq/converge.hpp"

#include "lstsq/entries.hpp"

namespace sparsa::detail {
namespace {

using kernels::Evidence;
using kernels::Stop;

/// Time budgets for factors, in nominal seconds: on top of the time already spent; to improve an
/// answer that is backward stable but may be inaccurate; and to avoid a failure.
constexpr double ready_seconds = 0.05;
constexpr double bettering_seconds = 10;
constexpr double saving_seconds = 300;

class Convergence {
 public:
  Convergence(LstsqFallbackPolicy& policy, ConstView b, std::optional<ConstView> x0)
      : policy_(policy), asked_(policy.asked), b_(b), guesses_(b.cols) {
    fit_ = make_fit();
    if (x0) take_guess(*x0);
    round_x();
    for (const Misfit& first : fit_->measure()) tests_.emplace_back(first);
  }

  std::vector<LstsqOutcome> run(View x) {
    for (Index c = 0; c < b_.cols; ++c) begin(c);
    while (any_open()) {
      if (!policy_.fallback.ready()) iterate();
      for (Index c = 0; c < b_.cols; ++c) {
        if (tests_[c].open()) decide(c);
      }
      if (any_open() && policy_.promote()) {
        const std::unique_ptr<Fit> narrow = std::exchange(fit_, make_fit());
        copy_unchecked(narrow->x(), fit_->x());
        measure();
      }
    }
    copy_unchecked(fit_->x(), x);
    std::vector<LstsqOutcome> outcomes(tests_.size());
    std::ranges::transform(tests_, outcomes.begin(), &LstsqConvergenceTest::outcome);
    return outcomes;
  }

 private:
  bool any_open() const { return std::ranges::any_of(tests_, &LstsqConvergenceTest::open); }

  std::unique_ptr<Fit> make_fit() const {
    return std::make_unique<Fit>(
        policy_.working(),
        FitSetup{.method = policy_.options.method, .scaled = policy_.choice.scaled}, b_);
  }

  /// A guess is dropped where b is zero, and where it is so far off that its residual overflows.
  void take_guess(ConstView x0) {
    copy_unchecked(x0, fit_->x());
    const std::vector<Misfit>& misfits = fit_->measure();
    for (Index c = 0; c < x0.cols; ++c) {
      if (misfits[c].b > 0 && std::isfinite(misfits[c].residual + misfits[c].normal)) {
        guesses_[c] = x0.columns(c);
      } else {
        fill(fit_->x().columns(c), 0);
      }
    }
  }

  /// Rounds x to the caller's type, so that the answer that is checked is the one returned.
  void round_x() {
    if (!policy_.promoted()) return;
    const View x = fit_->x();
    copy_unchecked(packed_copy(x, x.device, policy_.problem.a.dtype()), x);
  }

  const std::vector<Misfit>& measure() {
    fields_.reset();
    round_x();
    return fit_->measure();
  }

  const FitFields& fields() {
    if (!fields_) fields_.emplace(policy_.working(), *fit_);
    return *fields_;
  }

  /// Ends a column that needs no run.
  void begin(Index c) {
    LstsqConvergenceTest& test = tests_[c];
    const Misfit& first = test.misfit;
    const bool orthogonal =
        !guesses_[c] && first.normal == 0 && policy_.problem.rows().spread < 1e3;
    if (first.b == 0 || policy_.problem.norms().all == 0 || orthogonal) {
      return test.end(Reason::tolerance, true, 0);
    }
    // A guess is improved on unless it is at rounding level, or within a stated tolerance. Only a
    // trial can bound its error, and on a large problem a short run costs less.
    const bool enough = test.backward() <= asked_.rounding() ||
                        (asked_.stated && (policy_.is_small(100) || asked_.error >= 1));
    if (guesses_[c] && enough && test.residual() <= asked_.rtol) {
      test.conclude(examined_evidence(c), asked_);
    }
  }

  void iterate() {
    const LstsqSetting setting = policy_.setting();
    std::vector<ColumnRun> runs(tests_.size());
    std::vector<kernels::LstsqGauge> gauges(tests_.size());
    std::vector<Index> running;
    for (Index c = 0; c < b_.cols; ++c) {
      LstsqConvergenceTest& test = tests_[c];
      if (!test.open()) continue;
      if (test.outcome.iterations >= policy_.maxiter || test.misfit.normal == 0) {
        test.halved = test.gained = false;
        continue;
      }
      running.push_back(c);
      runs[c] = {.stop = Stop::running,
                 .iterations = test.outcome.iterations,
                 .limit = policy_.maxiter,
                 .history = {}};
      const double inverse = test.outcome.iterations > 0 ? policy_.inverse_bound(test) : 0;
      gauges[c] = test.aim(setting, inverse < HUGE_VAL ? inverse : 0, policy_.regular());
    }
    if (running.empty()) return;

    fit_->improve(runs, gauges, policy_.patience());
    const std::vector<Misfit> misfits = measure();
    bool undone = false;
    for (const Index c : running) {
      // In double precision a run may find a singular value that is only the rounding of the data.
      const bool spurious =
          policy_.promoted() && !policy_.regular() && inverse_norm(gauges[c]) * asked_.epsilon > 1;
      if (spurious) runs[c].stop = Stop::breakdown;
      if (tests_[c].take(runs[c], gauges[c], misfits[c], asked_)) continue;
      fit_->undo(c);
      undone = true;
    }
    if (undone) measure();
  }

  bool is_accurate(const Evidence& found) const {
    return found.error() <= asked_.error || asked_.error >= 1;
  }

  Evidence evidence(Index c) {
    LstsqConvergenceTest& test = tests_[c];
    const auto with_range = [&](double range) {
      // Far below this, squares underflow.
      test.range = std::min(range, 1e100);
      return test.evidence(policy_.setting(), policy_.inverse_bound(test),
                           policy_.undamped_share());
    };
    test.peak = fields().largest(c);
    const Evidence found = with_range(fields().range(c));
    if (is_accurate(found) || !(found.error() < HUGE_VAL)) return found;
    // If it is cheap, require relative accuracy even in a decaying tail of x.
    const bool thorough = policy_.is_small(test.outcome.iterations) && !tails_waived_;
    return thorough ? found : with_range(fields().range_of_fields(c));
  }

  Evidence examined_evidence(Index c) {
    const Evidence found = evidence(c);
    if (is_accurate(found) || policy_.choice.trial || policy_.fallback.ready()) return found;
    policy_.examine();
    return evidence(c);
  }

  /// Whether a trial found a null space that may be an artefact of single precision or of scaling.
  bool rank_is_in_doubt() {
    LstsqProblem& problem = policy_.problem;
    return policy_.choice.trial && !policy_.regular() && asked_.error < 1 &&
           (asked_.single() || problem.rows().spread * problem.column_spread() > 1e3);
  }

  /// Ends a column, unless another run may help.
  void decide(Index c) {
    LstsqConvergenceTest& test = tests_[c];
    const Index iterations = test.outcome.iterations;
    const bool spent = iterations >= policy_.maxiter;
    if (spent && policy_.options.maxiter && !(test.residual() <= asked_.rtol)) {
      return test.end(Reason::maxiter, false, unfinished_error(test));
    }
    if (policy_.fallback.ready() && use_factors(c, 0)) return;

    Evidence found = examined_evidence(c);
    const double seconds =
        ready_seconds + static_cast<double>(iterations) * policy_.problem.iteration_seconds();
    const bool promotable = policy_.promotable();
    if (!is_accurate(found) && use_factors(c, promotable ? ready_seconds : seconds)) return;
    if (rank_is_in_doubt() && use_factors(c, ready_seconds)) return;
    if (!is_accurate(found) && !std::exchange(tails_waived_, true)) found = evidence(c);
    test.conclude(found, asked_);
    if (!test.open()) return;

    const bool progressing = test.halved || (test.gained && !is_accurate(found));
    if (!spent && found.error() < HUGE_VAL && (progressing || promotable)) return;
    finish(c, found, seconds);
  }

  /// Once no run can help.
  void finish(Index c, Evidence found, double seconds) {
    LstsqConvergenceTest& test = tests_[c];
    const bool spent = test.outcome.iterations >= policy_.maxiter;
    const bool vouched = found.error() <= kernels::Standard::of(-1, 0, asked_.single()).error;
    // Backward stability is required row by row, whatever the rows' weights.
    const double unevenness = std::max(1.0, policy_.problem.rows().spread / 100);
    const double by_rows = policy_.problem.damp == 0 ? fields().row_backward_error(c) : 1;
    const double by_norms = found.error() < HUGE_VAL ? test.backward() * unevenness : 1;
    if (!vouched) {
      found.shown = found.error();
      found.hidden_condition = 0;
      found.backward = std::min(by_rows, by_norms);
    }
    found.exhausted = true;
    const bool passes = kernels::judge(found, asked_) != kernels::Verdict::unfinished;
    if (!(passes && vouched) &&
        use_factors(c, passes ? seconds + bettering_seconds : seconds + saving_seconds)) {
      return;
    }
    if (spent && !(passes && vouched)) return test.end(Reason::maxiter, false, found.error());
    test.conclude(found, asked_);
  }

  /// From what the runs have seen alone, with no more work.
  double unfinished_error(const LstsqConvergenceTest& test) const {
    const double seen = test.evidence(policy_.setting(), test.seen_inverse, 1).error();
    return test.explored && policy_.regular() ? seen : std::max(seen, 1.0);
  }

  /// Ends a column, if factors can be had within so many nominal seconds and they give an answer.
  bool use_factors(Index c, double seconds) {
    LstsqConvergenceTest& test = tests_[c];
    while (policy_.fallback.prepare(seconds)) {
      const FactoredAnswer answer = policy_.fallback.solve(b_.columns(c), guesses_[c]);
      test.outcome.iterations += answer.iterations;
      test.outcome.history.resize(test.outcome.iterations + 1, test.outcome.history.back());
      if (!policy_.fallback.ready()) continue;

      store_elements(answer.x, fit_->x().columns(c));
      test.misfit = measure()[c];
      test.outcome.history.back() = test.misfit.residual / test.misfit.b;
      test.diverged = !std::isfinite(test.misfit.largest);
      policy_.factored = true;
      test.conclude(factored_evidence(test, answer), asked_);
      return true;
    }
    return false;
  }

  Evidence factored_evidence(const LstsqConvergenceTest& test, const FactoredAnswer& answer) const {
    // The residual checks the factors. It also shows the entries that they took for zero.
    const double allowance = std::max(1000 * asked_.epsilon, answer.sensitivity);
    if (test.diverged || test.backward() > allowance) {
      return {.residual = test.residual(), .backward = 1, .shown = 1, .exhausted = true};
    }
    return {.residual = test.residual(),
            // The change of the data that would move x as much as the work's own error does.
            .backward = answer.error == 0 ? 0 : asked_.epsilon * answer.error / answer.sensitivity,
            .shown = answer.sensitivity + answer.error + asked_.epsilon,
            .hidden_condition = 0,
            .settled = true,
            .exhausted = true};
  }

  LstsqFallbackPolicy& policy_;
  const kernels::Standard& asked_;
  ConstView b_;
  std::vector<std::optional<ConstView>> guesses_;
  std::unique_ptr<Fit> fit_;
  std::vector<LstsqConvergenceTest> tests_;
  /// Of the latest measure, once they are asked for.
  std::optional<FitFields> fields_;
  bool tails_waived_ = false;
};

}  // namespace

std::vector<LstsqOutcome> converge(LstsqFallbackPolicy& policy, ConstView b,
                                   std::optional<ConstView> x0, View x) {
  return Convergence(policy, b, x0).run(x);
}

}  // namespace sparsa::detail
