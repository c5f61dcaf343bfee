// When to switch candidates. Each has an estimated cost, the running one's is updated from its
// convergence rate, and the cheapest that has not failed takes over.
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

class FallbackPolicy {
 public:
  /// `direct_price` computes an ordering, so it is called only when it may matter. It is infinite
  /// if the direct solver cannot be used.
  FallbackPolicy(CandidateList list, Costs costs, std::function<double()> direct_price);

  const Choice& choice() const { return list_.candidates[current_]; }
  bool has_alternatives() const { return records_.size() > 1 && !choice().is_direct(); }
  bool ends_direct() const { return list_.candidates.back().is_direct(); }
  /// As in a Report.
  std::string rationale() const { return list_.grounds + latest_turn_ + "."; }

  /// For new values. If they have the same candidates, what has worked stays the choice.
  void follow(CandidateList list);
  /// Forgets all that solves have shown.
  void restart();
  /// Gives those that failed another chance, after the rest.
  void begin_solve();

  /// Whether the run should stop, for a cheaper candidate or because it is hopeless.
  bool outpaced(Trend trend);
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

  /// Of those that have not failed and cost less than `bound`.
  std::optional<std::size_t> cheapest(double bound, bool with_fallbacks) const;
  std::optional<std::size_t> other_direct() const;
  void note_failure(Reason reason);

  CandidateList list_;
  Costs costs_;
  std::function<double()> direct_price_;
  std::vector<Record> records_;
  std::size_t current_ = 0;
  /// The one that `outpaced` found.
  std::optional<std::size_t> successor_;
  /// Whether the residual was then on a plateau, as that of an inconsistent system is.
  bool level_ = false;
  std::string latest_turn_;
};

}  // namespace sparsa::detail
