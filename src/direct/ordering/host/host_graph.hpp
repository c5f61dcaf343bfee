// Graphs on the host, as the orderings read and build them.
#pragma once

#include <span>
#include <vector>

#include "direct/ordering/graph.hpp"

namespace sparsa::detail {

/// A view of an undirected graph without loops. Its lists need not be sorted.
struct HostGraph {
  int size = 0;
  const Index* offsets = nullptr;
  const int* neighbours = nullptr;
  const int* weights = nullptr;

  Index entries() const { return size > 0 ? offsets[size] : 0; }
  int degree(int v) const { return static_cast<int>(offsets[v + 1] - offsets[v]); }
  std::span<const int> around(int v) const {
    return {neighbours + offsets[v], neighbours + offsets[v + 1]};
  }
};

inline HostGraph host_view(const Graph& graph) {
  return {graph.size(), graph.edges->offsets.as<Index>(), graph.edges->columns.as<int>(),
          graph.weights.as<int>()};
}

}  // namespace sparsa::detail
