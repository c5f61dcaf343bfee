// A set of vertices that cuts a graph in two, and its improvement by local moves.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "direct/ordering/host/host_graph.hpp"

namespace sparsa::detail {

/// No edge joins side 0 to side 1.
struct HostSeparator {
  /// The side of the separator's own vertices.
  static constexpr int between = 2;

  std::vector<std::uint8_t> sides;
  /// The vertices that lie between.
  std::vector<int> members;
  std::array<int, 3> weights{};

  HostSeparator() = default;
  template <class SideOf>
  HostSeparator(const HostGraph& graph, const SideOf& side_of) : sides(graph.size) {
    int total = 0, second = 0;
    std::uint8_t* const out = sides.data();
    for (int v = 0, size = graph.size; v < size; ++v) {
      const int side = side_of(v), weight = graph.weights[v];
      out[v] = static_cast<std::uint8_t>(side);
      total += weight;
      second += side == 1 ? weight : 0;
      if (side != between) continue;
      members.push_back(v);
      weights[between] += weight;
    }
    weights = {total - second - weights[between], second, weights[between]};
  }

  double cost() const { return cost_of(weights); }

  /// The separator's weight, raised for uneven sides, and steeply once one has most of the graph.
  static double cost_of(const std::array<int, 3>& weights) {
    const double total = weights[0] + weights[1] + weights[between];
    const double uneven = (weights[0] - weights[1]) / total;
    const double excess = std::max(std::abs(uneven) - 0.5, 0.0);
    return (weights[between] + 0.5) * (1 + 1 * uneven * uneven) + 8 * total * excess;
  }
};

/// Lowers the cost by the moves of Fiduccia and Mattheyses, which may climb out of a local minimum.
void refine_separator(const HostGraph& graph, HostSeparator& separator);

/// Grows one side greedily from `seed`, and refines the result.
HostSeparator grow_separator(const HostGraph& graph, int seed);

}  // namespace sparsa::detail
