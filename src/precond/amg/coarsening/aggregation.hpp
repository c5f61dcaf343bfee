// Grouping a level's nodes into aggregates.
#pragma once

#include "precond/amg/coarsening/strength.hpp"

namespace sparsa::detail {

struct Aggregates {
  Index count = 0;
  /// An int for each node; -1 for one that has no strong connection.
  Buffer of_node;
  /// If the nodes are divided: `count` is this rank's, and `of_node` covers the ghosts and is in
  /// this numbering.
  std::shared_ptr<const Numbering> numbering = nullptr;
};

/// No two roots are within `distance` connections of each other, which is 2 or 3.
Aggregates aggregate(const Strength& strength, int distance = 2);

}  // namespace sparsa::detail
