// The elimination tree and the exact size of a factor, in time and memory about like the graph's.
#pragma once

#include "direct/symbolic/ordered_graph.hpp"

namespace sparsa::detail {

/// Of some of a triangular factor's columns.
struct FactorCost {
  /// With the diagonal.
  Index entries = 0;
  /// The sum of the squares of their lengths.
  double flops = 0;

  /// Those of a dense front.
  static FactorCost of(Index pivots, Index updates) {
    const auto p = static_cast<double>(pivots);
    const auto u = static_cast<double>(updates);
    return {pivots * updates + pivots * (pivots + 1) / 2,
            p * u * (u + p + 1) + p * (p + 1) * (2 * p + 1) / 6};
  }
  FactorCost& operator+=(const FactorCost& other) {
    entries += other.entries;
    flops += other.flops;
    return *this;
  }
};

struct EliminationTree {
  OrderedGraph graph;
  /// For each vertex, ints: its parent or -1, and the count of later rows in its columns.
  Buffer parents;
  Buffer updates;
  /// Of the vertices that are eliminated.
  FactorCost cost;
};

EliminationTree count_elimination(OrderedGraph ordered);

}  // namespace sparsa::detail
