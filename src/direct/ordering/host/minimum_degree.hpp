// The greedy order: each step eliminates the vertex that seems to cause the least fill.
#pragma once

#include "direct/ordering/host/host_graph.hpp"

namespace sparsa::detail {

/// For a graph on the host. The order has no domains.
EliminationOrder minimum_degree(const Graph& graph);

/// Writes an order of the first `interior` vertices. The others are a halo: they count in degrees,
/// but are not eliminated.
void minimum_degree(const HostGraph& graph, int interior, int* order);

}  // namespace sparsa::detail
