// The way through the candidates: each has a price, a run reprices its own by its trend, and
// the cheapest that has not failed takes over.
#pragma once

#include <functional>
#include <optional>

#include "core/reason.hpp"
#include "solve/select/costs.hpp"

namespace sparsa::detail {

/// Where a run stands.
struct Trend {
  Index iterations = 0;
  /// The further ones that it needs at its recent rate; infinite if it gains nothing.
  double needed = 0;
};

/// From the norms that a run has left so far, and the norm to reach.
Trend trend_of(const std::vector<double>& norms, double target);

class FallbackPolicy {
 public:
  /// `direct_price` orders the matrix to find it, so it is asked only when it may matter. It is
  /// infinite if the direct solver cannot be used.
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
  /// For the present choice, to find out whether the matrix is singular before it is left.
  double iterations_to_spare() const;
  /// Whether a fresh or a more precise preconditioner might cure a run that ended so.
  static bool blames_preconditioner(Reason reason, Index iterations, bool method_stated);
  /// Leaves the present choice, which ended for this reason. False if no other is left.
  bool advance(Reason reason);

 private:
  /// What is known of a candidate.
  struct Record {
    /// The iterations that it still needed when it was left.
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
  /// Whether the run's residual then lay level, as that of an inconsistent system does.
  bool level_ = false;
  std::string latest_turn_;
};

}  // namespace sparsa::detail
