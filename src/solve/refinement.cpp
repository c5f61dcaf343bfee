#include "solve/refinement.hpp"

#include <algorithm>
#include <string_view>
#include <tuple>
#include <utility>

#include "device/poll.hpp"

namespace sparsa::detail {
namespace {

/// The columns of one panel, through all attempts.
class Refinement {
 public:
  Refinement(Verifier& verifier, Planner& planner, const Verifier::Checks& first, const Goal& goal,
             Watch& watch)
      : verifier_(verifier), planner_(planner), watch_(watch), runs_(first.size()) {
    columns_.reserve(first.size());
    for (const Column::Check& check : first) columns_.emplace_back(check, goal);
  }

  std::vector<ColumnResult> solve(std::vector<Attempt>& attempts) {
    for (double start = watch_.seconds(); any(&Column::open);) {
      attempts.push_back(attempt());
      attempts.back().seconds = watch_.seconds() - start;
      start = watch_.seconds();
      reopen_troubled(attempts);
    }
    if (attempts.empty()) explain_stalls();

    std::vector<ColumnResult> results;
    results.reserve(columns_.size());
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if (columns_[c].take_back()) verifier_.take_back(static_cast<int>(c));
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

  /// Runs the open columns with the present choice, until each has a reason to end.
  Attempt attempt() {
    std::vector<std::pair<const Column*, Index>> taking_part;
    for (const Column& column : columns_) {
      if (column.open()) taking_part.emplace_back(&column, column.iterations());
    }
    while (any(&Column::open)) run_once();
    explain_stalls();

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
    if (std::exchange(residuals_stale_, false)) verifier_.remeasure();
    const Manner manner = planner_.manner();
    for (std::size_t c = 0; c < columns_.size(); ++c) columns_[c].plan(runs_[c], manner);
    if (manner.weighted) verifier_.weigh_residual();
    announce_progress();
    planner_.run(runs_, [&] {
      show([&] {
        return verifier_.preview(those(&Column::open), manner.weighted,
                                 [&](View correction) { planner_.peek(correction); });
      });
      return (interruption = reason_to_interrupt()) == nullptr;
    });

    const Verifier::Checks checks = verifier_.correct(those(&Column::open), manner.weighted);
    show([&] { return verifier_.x(); });
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      Column& column = columns_[c];
      if (!column.open() || column.judge(runs_[c], checks[c], manner, interruption)) continue;
      verifier_.undo(static_cast<int>(c));
      residuals_stale_ = true;
    }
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

  void explain_stalls() {
    if (!any(&Column::stalled)) return;
    const Verifier::Checks checks = verifier_.measure_terms();
    residuals_stale_ = true;
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if (!columns_[c].stalled()) continue;
      columns_[c].explain_stall(checks[c], planner_.suspect_floor(),
                                [&] { return planner_.steps_show_error(); });
    }
  }

  void reopen_troubled(std::vector<Attempt>& attempts) {
    if (!any(&Column::troubled)) return;
    if (const char* reason = watch_.reason_to_end()) return end_each(&Column::troubled, reason);
    const Column& worst = *std::ranges::max_element(columns_, {}, [](const Column& column) {
      return std::tuple(column.troubled(), column.reason() != "precision_limit",
                        column.worst_residual());
    });
    if (!planner_.remedy(worst, attempts)) return;
    const std::uint32_t troubled = those(&Column::troubled);
    if (planner_.choice().is_direct()) start_over(troubled);
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if ((troubled >> c & 1) != 0) columns_[c].reopen();
    }
  }

  /// Factors need no head start, and a failed run may have left so much of the null space in x that
  /// its rounding alone exceeds the tolerance.
  void start_over(std::uint32_t chosen) {
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if ((chosen >> c & 1) != 0 && columns_[c].nearer_than_aside()) {
        verifier_.set_aside(static_cast<int>(c));
      }
    }
    const Verifier::Checks checks = verifier_.start_over(chosen);
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if ((chosen >> c & 1) != 0) columns_[c].set_aside(checks[c]);
    }
  }

  void end_each(bool (Column::*test)() const, const char* reason) {
    for (Column& column : columns_) {
      if ((column.*test)()) column.end(reason);
    }
  }

  Verifier& verifier_;
  Planner& planner_;
  Watch& watch_;
  std::vector<Column> columns_;
  std::vector<ColumnRun> runs_;
  /// Whether the verifier's residuals are not those of its answers.
  bool residuals_stale_ = false;
  Index shown_ = 0;
};

}  // namespace

std::vector<ColumnResult> refine(Verifier& verifier, Planner& planner,
                                 const Verifier::Checks& first, const Goal& goal, Watch& watch,
                                 std::vector<Attempt>& attempts) {
  return Refinement(verifier, planner, first, goal, watch).solve(attempts);
}

}  // namespace sparsa::detail
