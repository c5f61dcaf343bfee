// Grouping a level's nodes into aggregates.
#pragma once

#include "amg/strength.hpp"

namespace sparsa::detail {

struct Aggregates {
  Index count = 0;
  /// An int for each node; -1 for one that has no strong connection.
  Buffer of_node;
};

/// None has nodes of two ranks.
Aggregates aggregate(const Strength& strength);

}  // namespace sparsa::detail
