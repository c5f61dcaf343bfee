// What a multifrontal factorisation knows from the pattern alone.
#pragma once

#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "sparse/matrix.hpp"

namespace sparsa::detail {

/// Rows that are eliminated together, in one dense front.
struct Supernode {
  /// Its pivots are the steps from here on.
  int first_step;
  /// There may be none, in a node that only sums its children's updates.
  int pivots;
  /// The later steps that its pivots reach are `updates` of the tree's `rows`, from `first_row`.
  int updates;
  /// -1 for a root.
  int parent;
  int first_child;
  int children;
  Index first_row;
};

struct AssemblyTree {
  /// By depth, roots first, with each node's children together. A child's steps precede its
  /// parent's, and its update rows are among its parent's pivots and update rows.
  std::vector<Supernode> nodes;
  /// Where each depth begins in `nodes`, and then their number.
  std::vector<int> levels;
  /// The row and column that is eliminated at each step.
  std::vector<int> order;
  /// Ints on the host, ascending for each node.
  Buffer rows;
  /// Of one triangular factor with its diagonal, and with the zeros that pad its supernodes.
  Index entries = 0;
  /// The sum of the squares of the lengths of that factor's columns.
  double flops = 0;
};

/// All spans are on the host, and are empty or have an element for each row.
struct OrderingHints {
  /// The row to eliminate at each step, in place of a fill-reducing order. Steps may still be
  /// rearranged in ways that add only padding.
  std::span<const int> permutation{};
  /// Two rows that name each other share a supernode, where they can form a 2 x 2 pivot. Others
  /// name themselves.
  std::span<const int> partners{};
  /// Nonzero where the diagonal entry is too small for a pivot. In its supernode such a row comes
  /// last; but partners that are both weak come first, side by side.
  std::span<const char> weak{};
  /// So many of the last rows are not eliminated. They are the last steps, in their own order, and
  /// all are update rows of the first root, which has no pivots; no other root has update rows.
  int kept = 0;
};

enum class Processor { cpu, gpu };

/// Orders the graph of A + A', where A is, and finds the supernodes that suit that device.
AssemblyTree analyse_pattern(const PatternPtr& a, const OrderingHints& hints = {});
/// The same for a factorisation on `target`, wherever A is.
AssemblyTree analyse_pattern(const PatternPtr& a, const OrderingHints& hints, Processor target);

}  // namespace sparsa::detail
