// Fill-reducing orders of one square pattern on the host, each found when it is first needed.
#pragma once

#include <optional>

#include "direct/ordering/fill.hpp"
#include "sparse/matrix.hpp"

namespace sparsa::detail {

using OrderingPtr = std::shared_ptr<const Ordering>;

class Orderings {
 public:
  /// Without `reorder`, each is the order given, and only its counts are found.
  explicit Orderings(PatternPtr pattern, bool reorder = true)
      : pattern_(std::move(pattern)), reorder_(reorder) {}

  const PatternPtr& pattern() const { return pattern_; }

  /// The share of the entries beside the diagonal whose mirror image is stored.
  double symmetry();

  /// Minimum degree on A + A'. A `weak` node waits for its neighbours that are not, since their
  /// elimination gives it a pivot.
  OrderingPtr symmetric(const std::vector<bool>& weak);

  /// COLAMD, counted as the factor of A' A, which holds L and U for any pivots.
  OrderingPtr by_columns();

  /// Estimates the counts of `symmetric` from a subgraph, and returns them, without an order, if
  /// they exceed a limit. They are scaled linearly, so they are low: fill grows faster.
  std::optional<Ordering> sample_beyond(double entries, double flops);

 private:
  const Adjacency& graph();

  PatternPtr pattern_;
  bool reorder_;
  std::optional<Adjacency> graph_;
  double symmetry_ = 1;
  std::vector<int> minimum_degree_;
  std::vector<bool> weak_;
  OrderingPtr symmetric_;
  OrderingPtr by_columns_;
};

}  // namespace sparsa::detail
