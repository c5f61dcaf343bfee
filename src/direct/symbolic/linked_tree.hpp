// An assembly tree in the making, whose nodes are not yet sorted by depth.
#pragma once

#include "direct/symbolic/amalgamation.hpp"
#include "direct/symbolic/assembly_tree.hpp"

namespace sparsa::detail {

/// As a Supernode, but its children are a list that ends at -1.
struct LinkedNode {
  int first_step;
  int pivots;
  int updates;
  int first_child;
  int children;
  int next_sibling;
  Index first_row;
};

struct LinkedTree {
  /// LinkedNodes.
  Buffer nodes;
  int count = 0;
  /// The roots are siblings.
  int first_root = -1;
  Buffer rows;
  /// The int step of the first row of each vertex of the ordered graph. Its other rows follow.
  Buffer steps;
  FactorCost cost;
};

/// Forms the supernodes, numbers their steps, and lists their rows.
LinkedTree link_supernodes(const EliminationTree& tree, const Relaxation& relaxation);

/// Where a node has very many children, puts small ones under nodes that only sum their updates.
void add_summing_nodes(LinkedTree& tree);

/// All but the result's `order`.
AssemblyTree sort_by_depth(const LinkedTree& linked);

}  // namespace sparsa::detail
