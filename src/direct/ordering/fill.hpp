// The size of a Cholesky factor, from the graph alone.
#pragma once

#include <span>
#include <sparsa/types.hpp>
#include <vector>

namespace sparsa::detail {

/// Undirected: each edge is listed at both ends.
struct Adjacency {
  std::vector<Index> offsets{0};
  std::vector<int> neighbours;

  int size() const { return static_cast<int>(offsets.size() - 1); }
  std::span<const int> of(int node) const {
    return {neighbours.data() + offsets[node], neighbours.data() + offsets[node + 1]};
  }
  /// Ends the list of the next node.
  void close() { offsets.push_back(std::ssize(neighbours)); }
};

struct Ordering {
  /// The node that is eliminated at each step.
  std::vector<int> order;
  /// Of the factor L, with its diagonal.
  Index entries = 0;
  /// The sum of the squares of the lengths of L's columns.
  double flops = 0;
};

std::vector<int> inverse_of(const std::vector<int>& order);

/// Counts the factor for this order, in time about linear in the graph. The result has the same
/// fill and pivots, with the steps of each subtree together.
Ordering count_fill(const Adjacency& graph, const std::vector<int>& order);

}  // namespace sparsa::detail
