// Grouping a level's nodes into aggregates.
#pragma once

#include "amg/strength.hpp"

namespace sparsa::detail {

struct Aggregates {
  Index count = 0;
  /// An int for each node; -1 for one that has no strong connection.
  Buffer of_node;
};

/// With `fill_gaps`, a second set of roots takes the nodes that lie between the first aggregates,
/// which makes them smaller and rounder.
Aggregates aggregate(const Strength& strength, bool fill_gaps);

}  // namespace sparsa::detail
