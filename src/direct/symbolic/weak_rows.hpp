// The order of the pivots inside each supernode.
#pragma once

#include "direct/symbolic/assembly_tree.hpp"

namespace sparsa::detail {

/// Moves them as `OrderingHints::weak` asks, and renumbers the update rows to match.
void arrange_weak_rows(AssemblyTree& tree, const OrderingHints& hints);

}  // namespace sparsa::detail
