// Nested dissection on the host's threads.
#pragma once

#include "direct/ordering/graph.hpp"

namespace sparsa::detail {

/// For a graph on the host. The order is the same for any number of threads.
EliminationOrder dissect_on_host(const Graph& graph);

}  // namespace sparsa::detail
