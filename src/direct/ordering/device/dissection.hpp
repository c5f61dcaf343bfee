// Nested dissection in portable kernels, for a graph that is on a GPU.
#pragma once

#include "direct/ordering/graph.hpp"

namespace sparsa::detail {

/// The same order on every device. The weights are positive and their sum fits an int. Throws
/// ValueError for a graph whose lists hold 2^31 entries or more.
EliminationOrder dissect_on_device(const Graph& graph);

}  // namespace sparsa::detail
