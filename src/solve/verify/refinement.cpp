#include "solve/verify/refinement.hpp"

#include <algorithm>
#include <utility>

#include "core/poll.hpp"
#include "device/context.hpp"

namespace sparsa::detail {
namespace {

/// The columns of one panel, through all attempts.
class Refinement {
 public:
  Refinement(Verifier& verifier, Planner& planner, const Verifier::Checks& first, const Goal& goal,
             StoppingCriteria& stopping)
      : verifier_(verifier),
        planner_(planner),
        goal_(goal),
        stopping_(stopping),
        runs_(first.size()),
        on_trial_(goal.trial > 0) {
    columns_.reserve(first.size());
    for (const ConvergenceTest::Check& check : first) columns_.emplace_back(check, goal);
    const RunPolicy policy = planner_.policy();
    const Verifier::Checks checks =
        any(&ConvergenceTest::may_stand) ? measure_signs(first, policy) : first;
    for (std::size_t c = 0; c < columns_.size(); ++c) columns_[c].begin(checks[c], policy);
  }

  std::vector<ColumnResult> solve(std::vector<AttemptRecord>& attempts) {
    for (double start = stopping_.seconds(); any(&ConvergenceTest::open);) {
      attempts.push_back(attempt());
      attempts.back().seconds = stopping_.seconds() - start;
      start = stopping_.seconds();
      if (std::exchange(on_trial_, false)) {
        retry_from_zero();
      } else {
        reopen_troubled(attempts);
      }
    }
    const bool singular = any(&ConvergenceTest::failed) && planner_.policy().singular();

    std::vector<ColumnResult> results;
    results.reserve(columns_.size());
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if (columns_[c].conclude(singular)) verifier_.take_back(static_cast<int>(c));
      results.push_back(columns_[c].result());
    }
    credit_last(attempts, results);
    return results;
  }

 private:
  /// A bit for each column.
  std::uint32_t those(bool (ConvergenceTest::*test)() const) const {
    std::uint32_t bits = 0;
    for (std::size_t c = 0; c < columns_.size(); ++c) bits |= (columns_[c].*test)() ? 1U << c : 0;
    return bits;
  }
  bool any(bool (ConvergenceTest::*test)() const) const { return those(test) != 0; }
  template <class Work>
  void each(std::uint32_t chosen, const Work& work) const {
    for (int c = 0; c < std::ssize(columns_); ++c) {
      if ((chosen >> c & 1) != 0) work(c);
    }
  }

  /// Runs the open columns with the present choice, until each has a reason to end.
  AttemptRecord attempt() {
    std::vector<std::pair<const ConvergenceTest*, Index>> taking_part;
    for (const ConvergenceTest& column : columns_) {
      if (column.open()) taking_part.emplace_back(&column, column.iterations());
    }
    while (any(&ConvergenceTest::open)) run_once();
    settle_stalled();

    AttemptRecord attempt{planner_.choice()};
    std::pair worst(false, -1.0);
    for (const auto& [column, before] : taking_part) {
      attempt.iterations = std::max(attempt.iterations, column->iterations() - before);
      const std::pair badness(column->reason() != Reason::tolerance, column->residual());
      if (badness <= worst) continue;
      worst = badness;
      attempt.residual = column->residual();
      attempt.reason = column->reason();
    }
    return attempt;
  }

  /// An attempt that stalled has succeeded after all if its answers were accepted later, as once
  /// the matrix proves singular.
  static void credit_last(std::vector<AttemptRecord>& attempts,
                          const std::vector<ColumnResult>& results) {
    const auto accepted = [](const ColumnResult& each) { return each.cause == Reason::tolerance; };
    if (attempts.empty() || !std::ranges::all_of(results, accepted)) return;
    AttemptRecord& last = attempts.back();
    if (last.reason == Reason::tolerance || last.reason == Reason::refused) return;
    last.reason = Reason::tolerance;
    last.residual = std::ranges::max(results, {}, &ColumnResult::residual).residual;
  }

  void run_once() {
    Reason interruption = stopping_.interruption();
    // Applying existing factors is cheap, so it is done even past the time limit.
    const bool nearly_free = planner_.choice().is_direct() && interruption == Reason::time_limit;
    if (interruption != Reason::none && !nearly_free)
      return end_each(&ConvergenceTest::open, interruption);
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if (columns_[c].open() && columns_[c].set_aside()) verifier_.set_aside(static_cast<int>(c));
    }
    if (std::exchange(measured_, true)) verifier_.extend();
    const RunPolicy policy = planner_.policy();
    const Verifier::Checks handed = verifier_.hand_over(policy.weighted);
    for (std::size_t c = 0; c < columns_.size(); ++c) columns_[c].plan(runs_[c], handed[c], policy);
    announce_progress();
    planner_.run(runs_, [&] {
      show([&] {
        return verifier_.preview(those(&ConvergenceTest::open), policy.weighted,
                                 [&](View correction) { planner_.peek(correction); });
      });
      return (interruption = reason_to_interrupt()) == Reason::none;
    });

    const std::uint32_t running = those(&ConvergenceTest::open);
    Verifier::Checks checks = verifier_.correct(running, policy.weighted);
    show([&] { return verifier_.x(); });
    std::uint32_t worse = 0;
    each(running,
         [&](int c) { worse |= columns_[c].keeps(runs_[c], checks[c], policy) ? 0 : 1U << c; });
    if (worse != 0) checks = verifier_.undo(worse);
    checks = measure_signs(checks, policy);
    each(running, [&](int c) { columns_[c].judge(runs_[c], checks[c], policy, interruption); });
  }

  /// Adds each answer's error indicators to the checks.
  Verifier::Checks measure_signs(const Verifier::Checks& checks, const RunPolicy& policy) {
    if (goal_.residual_only) return verifier_.extended() ? verifier_.measure_backward({}) : checks;
    measured_ = true;
    // Take the thresholds of the strictest column.
    double threshold = INFINITY;
    double noise = INFINITY;
    bool stated = true;
    for (const ConvergenceTest& column : columns_) {
      const kernels::Standard& asked = column.standard();
      const double amplification = column.amplification(policy);
      threshold = std::min(threshold, 2 * asked.error / amplification);
      noise = std::min(noise, std::max(asked.epsilon, asked.rtol * asked.rtol) / amplification);
      stated = stated && asked.stated;
    }
    const Trust& trust = policy.trust;
    const bool in_doubt =
        trust.condition_bound > 100 && (!trust.complete || trust.suspected_condition > 1);
    if (in_doubt && trust.dominant && !policy.blind) verifier_.measure_bound();
    const double operator_floor = stated ? 1e-2 : goal_.single ? 1e-6 : 1e-12;
    Verifier::Checks found = verifier_.measure_backward({threshold / 2, operator_floor});
    verifier_.hand_over(false);
    if (!planner_.precondition()) return found;
    return verifier_.measure_change(goal_.matrix_free ? INFINITY : threshold, noise);
  }

  Progress progress() const {
    Progress now;
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      now.iterations = std::max(now.iterations, runs_[c].iterations);
      now.residual = std::max(now.residual, columns_[c].estimate(runs_[c]));
    }
    return now;
  }

  /// Gives the observer each iteration once.
  template <class Iterate>
  void show(const Iterate& iterate) {
    if (!stopping_.observer()) return;
    const Progress now = progress();
    if (std::exchange(shown_, now.iterations) < now.iterations) {
      const ConstView x = iterate();
      on_default_stream(x.device, [&] { stopping_.observer()(now, x); });
    }
  }

  /// Reports the progress of the open column that is furthest from its target.
  void announce_progress() const {
    Activity now{.name = "solving"};
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      const ConvergenceTest& column = columns_[c];
      if (!column.open()) continue;
      now.iterations = std::max(now.iterations, runs_[c].iterations);
      const double residual = column.estimate(runs_[c]);
      if (now.target > 0 && residual / column.aim() < now.residual / now.target) continue;
      now.residual = residual;
      now.target = column.aim();
    }
    announce(now);
  }

  Reason reason_to_interrupt() {
    std::size_t laggard = 0;
    const auto lag = [&](std::size_t c) {
      return std::pair(runs_[c].history.size(), columns_[c].estimate(runs_[c]));
    };
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if (lag(c) > lag(laggard)) laggard = c;
    }
    announce_progress();
    stopping_.tell(progress());
    if (const Reason reason = stopping_.interruption(); reason != Reason::none) return reason;
    return !on_trial_ && planner_.outpaced(runs_[laggard]) ? Reason::slow : Reason::none;
  }

  /// Where no other attempt would do better, accepts an answer at its attainable accuracy.
  void settle_stalled() {
    if (!any(&ConvergenceTest::troubled)) return;
    if (goal_.matrix_free) {
      const Verifier::Checks checks = verifier_.measure_backward({});
      each(those(&ConvergenceTest::troubled), [&](int c) { columns_[c].note_normwise(checks[c]); });
    } else if (!planner_.choice().is_direct() && !planner_.policy().trust.null_space_left_out) {
      return;
    }
    settle(&ConvergenceTest::troubled, planner_.policy().singular());
  }

  void settle(bool (ConvergenceTest::*test)() const, bool singular) {
    each(those(test), [&](int c) {
      if (columns_[c].settle(singular)) verifier_.take_back(c);
    });
  }

  /// No fallback helps with a singular matrix, and a factorisation is a slow way to detect one.
  void end_if_singular() {
    const Block null = planner_.left_null_vector(stopping_);
    verifier_.reserve();
    if (!null.buffer) return;
    const Verifier::Checks checks = verifier_.measure_along(null);
    const std::uint32_t troubled = those(&ConvergenceTest::troubled);
    each(troubled, [&](int c) { columns_[c].note_outside_range(checks[c].null_b); });
    // A run that was cut short may have left x far out along the null vector.
    start_over(troubled & ~those(&ConvergenceTest::troubled) & those(&ConvergenceTest::astray));
    settle(&ConvergenceTest::stalled_by_singularity, true);
  }

  void reopen_troubled(std::vector<AttemptRecord>& attempts) {
    if (any(&ConvergenceTest::troubled) && !goal_.residual_only) end_if_singular();
    if (!any(&ConvergenceTest::troubled)) return;
    if (const Reason reason = stopping_.interruption(); reason != Reason::none)
      return end_each(&ConvergenceTest::troubled, reason);
    const ConvergenceTest& worst =
        *std::ranges::max_element(columns_, {}, [](const ConvergenceTest& column) {
          return std::pair(column.troubled(), column.worst_residual());
        });
    if (!planner_.fall_back(worst, attempts)) return;
    const std::uint32_t troubled = those(&ConvergenceTest::troubled);
    start_over(planner_.choice().is_direct() ? troubled
                                             : troubled & those(&ConvergenceTest::astray));
    each(troubled, [&](int c) { columns_[c].reopen(); });
  }

  /// A guess from earlier answers is blamed before the method or the matrix is.
  void retry_from_zero() {
    const std::uint32_t troubled = those(&ConvergenceTest::troubled);
    start_over(troubled);
    each(troubled, [&](int c) { columns_[c].reopen(); });
  }

  /// Restarts from x = 0. A direct solve gains nothing from a guess, and a failed run may have left
  /// so large a null component in x that its rounding alone exceeds the tolerance.
  void start_over(std::uint32_t chosen) {
    if (chosen == 0) return;
    each(chosen, [&](int c) {
      if (columns_[c].set_aside()) verifier_.set_aside(c);
    });
    const Verifier::Checks checks = verifier_.start_over(chosen);
    each(chosen, [&](int c) { columns_[c].start_over(checks[c]); });
  }

  void end_each(bool (ConvergenceTest::*test)() const, Reason reason) {
    for (ConvergenceTest& column : columns_) {
      if ((column.*test)()) column.end(reason);
    }
  }

  Verifier& verifier_;
  Planner& planner_;
  const Goal& goal_;
  StoppingCriteria& stopping_;
  std::vector<ConvergenceTest> columns_;
  std::vector<ColumnRun> runs_;
  /// Whether this is the first attempt, from a guess that was made of earlier answers.
  bool on_trial_;
  /// Whether an answer has been measured already, so that further runs use extended precision.
  bool measured_ = false;
  Index shown_ = 0;
};

}  // namespace

std::vector<ColumnResult> refine(Verifier& verifier, Planner& planner,
                                 const Verifier::Checks& first, const Goal& goal,
                                 StoppingCriteria& stopping, std::vector<AttemptRecord>& attempts) {
  return Refinement(verifier, planner, first, goal, stopping).solve(attempts);
}

}  // namespace sparsa::detail
