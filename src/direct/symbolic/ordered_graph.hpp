// A graph on the host, renumbered by an elimination order.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "direct/ordering/graph.hpp"

namespace sparsa::detail {

/// A vertex's number is its place in the order. The domains come first, and then the top: the
/// vertices that are in none.
struct OrderedGraph {
  /// Index offsets into int neighbours, which are not sorted.
  Buffer offsets;
  Buffer neighbours;
  /// Ints. Null if all are 1.
  Buffer weights;
  /// The int vertex that each was in the graph given.
  Buffer originals;
  /// The domains, and then the top, which may be empty. They leave no gaps.
  std::vector<StepRange> parts;
  /// So many vertices end the top, and are not eliminated. Each has weight 1.
  int kept = 0;

  int size() const { return parts.back().end; }
  Index domains() const { return std::ssize(parts) - 1; }
  StepRange top() const { return parts.back(); }
  int weight(int vertex) const { return weights ? weights.as<int>()[vertex] : 1; }
  std::span<const int> around(int vertex) const {
    const Index* at = offsets.as<Index>() + vertex;
    return {neighbours.as<int>() + at[0], neighbours.as<int>() + at[1]};
  }
};

/// The graph is renumbered on its own device. `weighted` says whether any weight is not 1.
OrderedGraph apply_order(const Graph& graph, bool weighted, const EliminationOrder& order,
                         int kept);

}  // namespace sparsa::detail
