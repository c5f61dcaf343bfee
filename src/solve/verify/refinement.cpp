#include "solve/verify/refinement.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include "core/poll.hpp"

namespace sparsa::detail {
namespace {

/// The columns of one panel, through all attempts.
class Refinement {
 public:
  Refinement(Verifier& verifier, Planner& planner, const Verifier::Checks& first, const Goal& goal,
             Watch& watch)
      : verifier_(verifier), planner_(planner), goal_(goal), watch_(watch), runs_(first.size()) {
    columns_.reserve(first.size());
    for (const Column::Check& check : first) columns_.emplace_back(check, goal);
    const Manner manner = planner_.manner();
    const Verifier::Checks checks = any(&Column::may_stand) ? measure_signs(first, manner) : first;
    for (std::size_t c = 0; c < columns_.size(); ++c) columns_[c].begin(checks[c], manner);
  }

  std::vector<ColumnResult> solve(std::vector<Attempt>& attempts) {
    for (double start = watch_.seconds(); any(&Column::open);) {
      attempts.push_back(attempt());
      attempts.back().seconds = watch_.seconds() - start;
      start = watch_.seconds();
      reopen_troubled(attempts);
    }
    const bool singular = any(&Column::failed) && planner_.manner().singular();

    std::vector<ColumnResult> results;
    results.reserve(columns_.size());
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if (columns_[c].conclude(singular)) verifier_.take_back(static_cast<int>(c));
      results.push_back(columns_[c].result());
    }
    return results;
  }

 private:
  /// A bit for each column.
  std::uint32_t those(bool (Column::*test)() const) const {
    std::uint32_t bits = 0;
    for (std::size_t c = 0; c < columns_.size(); ++c) bits |= (columns_[c].*test)() ? 1U << c : 0;
    return bits;
  }
  bool any(bool (Column::*test)() const) const { return those(test) != 0; }
  template <class Work>
  void each(std::uint32_t chosen, const Work& work) const {
    for (int c = 0; c < std::ssize(columns_); ++c) {
      if ((chosen >> c & 1) != 0) work(c);
    }
  }

  /// Runs the open columns with the present choice, until each has a reason to end.
  Attempt attempt() {
    std::vector<std::pair<const Column*, Index>> taking_part;
    for (const Column& column : columns_) {
      if (column.open()) taking_part.emplace_back(&column, column.iterations());
    }
    while (any(&Column::open)) run_once();
    settle_stalled();

    Attempt attempt;
    attempt.method = planner_.choice().method;
    attempt.preconditioner = planner_.choice().preconditioner;
    std::pair worst(false, -1.0);
    for (const auto& [column, before] : taking_part) {
      attempt.iterations = std::max(attempt.iterations, column->iterations() - before);
      const std::pair badness(column->reason() != "tolerance", column->residual());
      if (badness <= worst) continue;
      worst = badness;
      attempt.residual = column->residual();
      attempt.reason = column->reason();
    }
    return attempt;
  }

  void run_once() {
    const char* interruption = watch_.reason_to_end();
    // Factors that were paid for are used, even past the time limit.
    const bool nearly_free = planner_.choice().is_direct() && interruption != nullptr &&
                             std::string_view(interruption) == "time_limit";
    if (interruption != nullptr && !nearly_free) return end_each(&Column::open, interruption);
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if (columns_[c].open() && columns_[c].set_aside()) verifier_.set_aside(static_cast<int>(c));
    }
    if (std::exchange(measured_, true)) verifier_.extend();
    const Manner manner = planner_.manner();
    const Verifier::Checks handed = verifier_.hand_over(manner.weighted);
    for (std::size_t c = 0; c < columns_.size(); ++c) columns_[c].plan(runs_[c], handed[c], manner);
    announce_progress();
    planner_.run(runs_, [&] {
      show([&] {
        return verifier_.preview(those(&Column::open), manner.weighted,
                                 [&](View correction) { planner_.peek(correction); });
      });
      return (interruption = reason_to_interrupt()) == nullptr;
    });

    const std::uint32_t running = those(&Column::open);
    Verifier::Checks checks = verifier_.correct(running, manner.weighted);
    show([&] { return verifier_.x(); });
    std::uint32_t worse = 0;
    each(running,
         [&](int c) { worse |= columns_[c].keeps(runs_[c], checks[c], manner) ? 0 : 1U << c; });
    if (worse != 0) checks = verifier_.undo(worse);
    checks = measure_signs(checks, manner);
    each(running, [&](int c) { columns_[c].judge(runs_[c], checks[c], manner, interruption); });
  }

  /// Adds to the checks the signs of each answer's error.
  Verifier::Checks measure_signs(const Verifier::Checks& checks, const Manner& manner) {
    if (goal_.residual_only) return verifier_.extended() ? verifier_.measure_backward({}) : checks;
    measured_ = true;
    // Those of the column that is judged most strictly.
    double threshold = INFINITY;
    double noise = INFINITY;
    bool stated = true;
    for (const Column& column : columns_) {
      const kernels::Standard& asked = column.standard();
      const double amplification = column.amplification(manner);
      threshold = std::min(threshold, 2 * asked.error / amplification);
      noise = std::min(noise, std::max(asked.epsilon, asked.rtol * asked.rtol) / amplification);
      stated = stated && asked.stated;
    }
    const Trust& trust = manner.trust;
    const bool in_doubt =
        trust.condition_bound > 100 && (!trust.complete || trust.suspected_condition > 1);
    if (in_doubt && trust.dominant && !manner.blind) verifier_.measure_bound();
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
    if (!watch_.observer()) return;
    const Progress now = progress();
    if (std::exchange(shown_, now.iterations) < now.iterations) watch_.observer()(now, iterate());
  }

  /// That of the open column with the most digits to go.
  void announce_progress() const {
    Activity now{.name = "solving"};
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      const Column& column = columns_[c];
      if (!column.open()) continue;
      now.iterations = std::max(now.iterations, runs_[c].iterations);
      const double residual = column.estimate(runs_[c]);
      if (now.target > 0 && residual / column.aim() < now.residual / now.target) continue;
      now.residual = residual;
      now.target = column.aim();
    }
    announce(now);
  }

  const char* reason_to_interrupt() {
    std::size_t laggard = 0;
    const auto lag = [&](std::size_t c) {
      return std::pair(runs_[c].history.size(), columns_[c].estimate(runs_[c]));
    };
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if (lag(c) > lag(laggard)) laggard = c;
    }
    announce_progress();
    watch_.tell(progress());
    if (const char* reason = watch_.reason_to_end()) return reason;
    return planner_.outpaced(runs_[laggard]) ? "slow" : nullptr;
  }

  /// Where no other attempt would do better, takes an answer that is as good as can be had.
  void settle_stalled() {
    if (!any(&Column::troubled)) return;
    if (goal_.matrix_free) {
      const Verifier::Checks checks = verifier_.measure_backward({});
      each(those(&Column::troubled), [&](int c) { columns_[c].note_normwise(checks[c]); });
    } else if (!planner_.choice().is_direct()) {
      return;
    }
    settle(&Column::troubled, planner_.manner().singular());
  }

  void settle(bool (Column::*test)() const, bool singular) {
    each(those(test), [&](int c) {
      if (columns_[c].settle(singular)) verifier_.take_back(c);
    });
  }

  /// No remedy helps with a singular matrix, and factors would take long to show that it is.
  void end_if_singular() {
    const Block null = planner_.left_null_vector(watch_);
    verifier_.reserve();
    if (!null.buffer) return;
    const Verifier::Checks checks = verifier_.measure_along(null);
    each(those(&Column::troubled),
         [&](int c) { columns_[c].note_outside_range(checks[c].null_b); });
    settle(&Column::stalled_by_singularity, true);
  }

  void reopen_troubled(std::vector<Attempt>& attempts) {
    if (any(&Column::troubled) && !goal_.residual_only) end_if_singular();
    if (!any(&Column::troubled)) return;
    if (const char* reason = watch_.reason_to_end()) return end_each(&Column::troubled, reason);
    const Column& worst = *std::ranges::max_element(columns_, {}, [](const Column& column) {
      return std::pair(column.troubled(), column.worst_residual());
    });
    if (!planner_.remedy(worst, attempts)) return;
    const std::uint32_t troubled = those(&Column::troubled);
    start_over(planner_.choice().is_direct() ? troubled : troubled & those(&Column::astray));
    each(troubled, [&](int c) { columns_[c].reopen(); });
  }

  /// Factors need no head start, and a failed run may have left so much of the null space in x that
  /// its rounding alone exceeds the tolerance.
  void start_over(std::uint32_t chosen) {
    if (chosen == 0) return;
    each(chosen, [&](int c) {
      if (columns_[c].set_aside()) verifier_.set_aside(c);
    });
    const Verifier::Checks checks = verifier_.start_over(chosen);
    each(chosen, [&](int c) { columns_[c].start_over(checks[c]); });
  }

  void end_each(bool (Column::*test)() const, const char* reason) {
    for (Column& column : columns_) {
      if ((column.*test)()) column.end(reason);
    }
  }

  Verifier& verifier_;
  Planner& planner_;
  const Goal& goal_;
  Watch& watch_;
  std::vector<Column> columns_;
  std::vector<ColumnRun> runs_;
  /// Whether an answer has been found wanting, so that further runs are to extend it.
  bool measured_ = false;
  Index shown_ = 0;
};

}  // namespace

std::vector<ColumnResult> refine(Verifier& verifier, Planner& planner,
                                 const Verifier::Checks& first, const Goal& goal, Watch& watch,
                                 std::vector<Attempt>& attempts) {
  return Refinement(verifier, planner, first, goal, watch).solve(attempts);
}

}  // namespace sparsa::detail
