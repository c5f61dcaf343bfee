// The graph that is ordered, and an order of its vertices.
#pragma once

#include <vector>

#include "sparse/matrix.hpp"

namespace sparsa::detail {

/// Undirected and without loops: each edge is listed at both ends, and each list is sorted.
struct Graph {
  PatternPtr edges;
  /// The int count of the matrix's rows that each vertex stands for.
  Buffer weights;

  Device device() const { return edges->device; }
  int size() const { return static_cast<int>(edges->rows); }
};

struct StepRange {
  int begin;
  int end;
};

struct EliminationOrder {
  /// The vertex that is eliminated at each step.
  std::vector<int> vertices;
  /// Disjoint and ascending, and there may be none. A vertex in one has its neighbours in the same
  /// one, or at a later step that is in none, so threads can analyse them apart.
  std::vector<StepRange> domains;
};

}  // namespace sparsa::detail
