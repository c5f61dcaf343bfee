// Connected components, as a forest in which each vertex points at a lower one or at itself.
#pragma once

#include "device/kernels/lower_to.hpp"
#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

struct PlantForest {
  int* roots;
  SPARSA_INLINE void operator()(Index v) const { roots[v] = static_cast<int>(v); }
};

/// Hooking: attaches each root to the lowest adjacent root, if that is lower.
struct HookTrees {
  const int* columns;
  const int* roots;
  /// A copy of `roots` at the start.
  int* parents;
  /// The last round in which each row had an edge between two trees. Only such rows can have one.
  std::uint8_t* crossings;
  int round;

  SPARSA_INLINE void operator()(Index row, Index p) const {
    if (load_shared(crossings + row) < round - 1) return;
    const int here = roots[row];
    const int there = roots[columns[p]];
    if (here == there) return;
    store_shared(crossings + row, static_cast<std::uint8_t>(round));
    // Many edges join the same two trees.
    lower_to(parents + larger(here, there), smaller(here, there));
  }
};

/// Pointer jumping: points each vertex at an ancestor several steps up.
struct ClimbTrees {
  enum { trees, unfinished };
  using Totals = TotalsOf<2>;
  static constexpr int steps = 8;
  const int* parents;
  int* ancestors;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    int ancestor = parents[at.row];
    if (ancestor == at.row) totals.add(trees, 1);
    int next = parents[ancestor];
    for (int step = 1; step < steps && next != ancestor; ++step) {
      ancestor = next;
      next = parents[ancestor];
    }
    if (next != ancestor) totals.add(unfinished, 1);
    ancestors[at.row] = ancestor;
  }
};

struct MarkTreeRoots {
  const int* roots;
  Index* marks;
  SPARSA_INLINE void operator()(Index v) const { marks[v] = roots[v] == v; }
};

/// Replaces each vertex's root by that root's number.
struct NumberTrees {
  const Index* roots_before;
  int* labels;
  SPARSA_INLINE void operator()(Index v) const {
    labels[v] = static_cast<int>(roots_before[labels[v]]);
  }
};

}  // namespace sparsa::kernels
