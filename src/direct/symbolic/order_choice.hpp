// Which fill-reducing order a graph gets.
#pragma once

#include "direct/ordering/compression.hpp"
#include "direct/symbolic/assembly_tree.hpp"
#include "direct/symbolic/elimination_tree.hpp"

namespace sparsa::detail {

/// The tree of the order that is cheapest to find and then to factor on `target`. The last `kept`
/// vertices stay last.
EliminationTree choose_order(const CompressedGraph& compressed, int kept, Processor target);

}  // namespace sparsa::detail
