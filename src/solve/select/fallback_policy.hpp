// Which candidate to start with, and when to switch. Each has an estimated cost, the running one's
// is updated from its convergence rate, and the cheapest that has not failed takes over.
#pragma once

#include <functional>
#include <optional>

#include "core/reason.hpp"
#include "solve/select/costs.hpp"

namespace sparsa::detail {

/// A run's iterations so far, and its forecast.
struct Trend {
  Index iterations = 0;
  /// The further iterations needed at the recent rate; infinite if the residual is not falling.
  double needed = 0;
};

/// From the norms that a run has left so far, and the norm to reach.
Trend trend_of(const std::vector<double>& norms, double target);

/// What takes work to learn of a matrix, and so is asked only when it may matter.
struct Inquiries {
  /// As `guess_fill`.
  std::function<std::optional<FillGuess>()> fill;
  /// Whether the graph is likely to expand, as far as that is known at no cost to speak of.
  std::function<bool()> expands;
  /// Orders the matrix, and prices the rest. It is infinite if the factors cannot be used.
  std::function<double()> direct_price;
};

class FallbackPolicy {
 public:
  FallbackPolicy(CandidateList list, Costs costs, Inquiries inquiries);

  const Choice& choice() const { return list_.candidates[current_]; }
  const Outlook& outlook() const { return list_.outlook; }
  bool has_alternatives() const { return records_.size() > 1 && !choice().factors(); }
  bool ends_direct() const { return list_.candidates.back().is_direct(); }
  /// As in a Report.
  std::string rationale() const;

  /// For new values. If they have the same candidates, what has worked stays the choice.
  void follow(CandidateList list);
  /// Forgets all that solves have shown.
  void restart();
  /// Once after each restart: passes over the first candidate if another is clearly cheaper.
  void open();
  /// Returns to the first candidate. False unless `open` passed it over, and nothing has run since.
  bool retract();
  /// Gives those that failed another chance, after the rest.
  void begin_solve();

  /// Whether the run should stop, for a cheaper candidate or because it is hopeless. It is
  /// `checking` if it only goes on to make sure of the error.
  bool outpaced(Trend trend, bool checking);
  /// The iterations that a search for a null vector may take before this choice is abandoned.
  double iterations_to_spare() const;
  /// Whether a fresh or a more precise preconditioner might cure a run that ended so.
  static bool blames_preconditioner(Reason reason, Index iterations, bool method_stated);
  /// Leaves the present choice, which ended for this reason. False if no other is left.
  bool advance(Reason reason);

 private:
  /// What is known of a candidate.
  struct Record {
    /// The iterations that it still needed when it was abandoned.
    std::optional<double> needed;
    bool failed = false;
    int departures = 0;
  };

  /// Of a whole solve by the first candidate.
  double first_price() const;
  /// What its set-up may cost beyond that. It counts only against starting with it.
  double risk_in_setup() const;
  /// What another must cost less than, to replace a candidate at this price.
  double price_to_beat(const Candidate& held, double price) const;
  /// Once ordered. Infinite, and the matrix is not ordered, if it is unlikely to be under `bound`.
  double factors_price(double bound, double most_orderings) const;
  /// Of those that have not failed and cost less than `bound`. The usual iterations of those that
  /// have not run are multiplied by `doubt`.
  std::optional<std::size_t> cheapest(double bound, bool with_fallbacks, double doubt) const;
  /// Whether the factors are a candidate, and fit. It orders the matrix.
  bool may_factor() const;
  std::optional<std::size_t> other_direct() const;
  void note_failure(Reason reason);

  CandidateList list_;
  Costs costs_;
  Inquiries inquiries_;
  std::vector<Record> records_;
  /// The one that `open` took, and the present one.
  std::optional<std::size_t> opening_;
  std::size_t current_ = 0;
  bool has_run_ = false;
  /// The one that `outpaced` found.
  std::optional<std::size_t> successor_;
  /// Whether the residual was then on a plateau, as that of an inconsistent system is.
  bool level_ = false;
  std::string latest_turn_;
};

}  // namespace sparsa::detail
