// The graph of a pattern, made small before it is ordered. All of it stays on the pattern's device.
#pragma once

#include <span>
#include <vector>

#include "direct/ordering/graph.hpp"

namespace sparsa::detail {

struct CompressedGraph {
  Graph graph;
  /// The int vertex of each row; null if each row is its own. Vertices ascend with their first
  /// rows.
  Buffer vertex_of_row;
};

/// The graph of A + A', in which partners are one vertex, and so are indistinguishable vertices if
/// `merge_twins` is set. The last `kept` rows merge with none.
CompressedGraph compress_pattern(const PatternPtr& a, std::span<const int> partners, int kept,
                                 bool merge_twins);

struct SparseCore {
  Graph graph;
  /// For each of its vertices, that of the whole graph; and then those that were left out,
  /// ascending. Empty if none was.
  std::vector<int> originals;
};

/// Without the last `kept` vertices, and without those whose many neighbours would make an ordering
/// slow, and which are best eliminated last anyway.
SparseCore sparse_core(const Graph& graph, int kept);

}  // namespace sparsa::detail
