// The order within a part that is not dissected further.
#pragma once

#include "direct/ordering/host/host_graph.hpp"

namespace sparsa::detail {

/// Reorders `vertices` by minimum degree, with their other neighbours as the halo.
void order_leaf_with_halo(const HostGraph& graph, std::span<int> vertices);

}  // namespace sparsa::detail
