// The graphs that dissection makes from another: its parts, and its coarser versions.
#pragma once

#include <memory>

#include "direct/ordering/host/host_graph.hpp"

namespace sparsa::detail {

struct DerivedGraph {
  std::vector<Index> offsets;
  std::unique_ptr<int[]> neighbours;
  /// How many edges of the finest graph each one stands for. Null means one.
  std::unique_ptr<float[]> strengths;
  std::vector<int> weights;

  HostGraph view() const {
    return {static_cast<int>(weights.size()), offsets.data(), neighbours.get(), weights.data()};
  }
};

/// The graph on `vertices`. `places` has the place of each in that list, and -1 for any other
/// vertex next to one.
DerivedGraph induced_graph(const HostGraph& graph, std::span<const int> vertices,
                           const int* places);

struct CoarseGraph : DerivedGraph {
  /// The vertex here that each vertex of the finer graph has become.
  std::vector<int> clusters;
};

/// Contracts clusters of a few strongly joined vertices, none of which grows beyond `heaviest`.
/// Each salt gives other clusters.
CoarseGraph coarse_graph(const HostGraph& graph, const float* strengths, int heaviest,
                         unsigned salt);

}  // namespace sparsa::detail
