// The lightest separator in a band around a given one, by a maximum flow. It flattens bulges that
// are too wide for local moves.
#pragma once

#include "direct/ordering/host/separator.hpp"

namespace sparsa::detail {

/// Says whether it found one of lower cost.
bool cut_band(const HostGraph& graph, HostSeparator& separator);

}  // namespace sparsa::detail
