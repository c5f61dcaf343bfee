// Kernels that group nodes around roots no two of which are within a few mutual connections of each
// other (Bell, Dalton and Olson, 2012).
#pragma once

#include "device/kernels/hash.hpp"
#include "device/kernels/names.hpp"
#include "precond/amg/coarsening/kernels/strength.hpp"

namespace sparsa::kernels {

/// A bid is a node's random priority in the independent set, redrawn each round, or one of these
/// once the node is decided.
inline constexpr unsigned no_root = 0;
inline constexpr unsigned is_root = ~0U;
/// A node's aggregate is one of these until it has one.
inline constexpr int left_out = -1;
inline constexpr int waiting = -2;

/// Nodes with a strong connection wait for an aggregate; those with a mutual one bid to be roots.
struct OpenBids {
  StrengthRef s;
  NamesRef names;
  int* aggregates;
  unsigned* bids;
  unsigned* highest;

  SPARSA_INLINE void operator()(Cell at) const {
    int level = 0;
    for (Index p = s.begin(at.row) + at.lane, end = s.end(at.row); p < end; p += at.lanes) {
      level = larger(level, int{s.levels[p]});
    }
    level = at.max(level);
    if (at.lane != 0) return;
    aggregates[at.row] = level > 0 ? waiting : left_out;
    bids[at.row] = highest[at.row] = level >= s.mutual ? 1 + scramble(names[at.row]) : no_root;
  }
};

SPARSA_INLINE unsigned highest_around(StrengthRef s, Cell at, const unsigned* bids) {
  unsigned highest = bids[at.row];
  SPARSA_UNROLL_BY(4)
  for (Index p = s.begin(at.row) + at.lane, end = s.end(at.row); p < end; p += at.lanes) {
    const unsigned bid = bids[s.columns[p]];
    highest = larger(highest, s.levels[p] >= s.mutual ? bid : no_root);
  }
  return at.max(highest);
}

struct SpreadBids {
  static constexpr int one_column_lanes = 1;
  StrengthRef s;
  const unsigned* bids;
  unsigned* highest;

  SPARSA_INLINE void operator()(Cell at) const {
    // Both of these values are final. The lanes read the same, as they synchronise before a write.
    if (highest[at.row] == is_root || highest[at.row] == no_root) return;
    const unsigned found = highest_around(s, at, bids);
    if (at.lane == 0) highest[at.row] = found;
  }
};

/// Counts the nodes that are still undecided.
struct SettleBids {
  static constexpr int one_column_lanes = 1;
  using Totals = TotalsOf<1>;
  StrengthRef s;
  NamesRef names;
  const unsigned* highest;
  unsigned round;
  unsigned* bids;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const unsigned mine = bids[at.row];
    if (mine == is_root || mine == no_root) return;
    const unsigned found = highest_around(s, at, highest);
    if (at.lane != 0) return;
    if (found == is_root || found == mine) {
      bids[at.row] = found == mine ? is_root : no_root;
    } else {
      bids[at.row] = 1 + scramble(names[at.row], round);
      totals.add(0, 1);
    }
  }
};

/// A root, or a waiting node beside one, takes the root's number as its aggregate.
struct GatherAroundRoots {
  StrengthRef s;
  const unsigned* bids;
  int* aggregates;

  SPARSA_INLINE void operator()(Cell at) const {
    if (aggregates[at.row] != waiting) return;
    int root = waiting;
    for (Index p = s.begin(at.row) + at.lane, end = s.end(at.row); p < end; p += at.lanes) {
      if (s.levels[p] >= s.mutual && bids[s.columns[p]] == is_root)
        root = larger(root, s.columns[p]);
    }
    root = at.max(root);
    if (at.lane == 0)
      aggregates[at.row] = bids[at.row] == is_root ? static_cast<int>(at.row) : root;
  }
};

/// A waiting node joins the aggregate that it is most strongly tied to. If there is none it waits,
/// or in the last pass stands alone.
struct JoinStrongest {
  static constexpr int candidates = 8;
  StrengthRef s;
  const int* before;
  bool last;
  int* after;

  SPARSA_INLINE void operator()(Index i) const {
    int best = before[i];
    if (best == waiting) best = strongest(i);
    after[i] = best == waiting && last ? static_cast<int>(i) : best;
  }

 private:
  SPARSA_INLINE int strongest(Index i) const {
    int names[candidates];
    int ties[candidates];
    SPARSA_UNROLL
    for (int k = 0; k < candidates; ++k) {
      names[k] = waiting;
      ties[k] = 0;
    }
    for (Index p = s.begin(i), end = smaller(s.end(i), p + 4096); p < end; ++p) {
      const int name = before[s.columns[p]];
      int level = name >= 0 ? s.levels[p] % s.mutual : 0;
      SPARSA_UNROLL
      for (int k = 0; k < candidates; ++k) {
        if (level == 0 || (names[k] != name && names[k] != waiting)) continue;
        names[k] = name;
        ties[k] += level;
        level = 0;
      }
    }
    int best = waiting;
    Index most = 0;
    SPARSA_UNROLL
    for (int k = 0; k < candidates; ++k) {
      // Equal ties are broken by a hash, or all aggregates would lean one way.
      const Index tie = ties[k] > 0 ? (Index{ties[k]} << 31) + scramble(names[k]) : 0;
      if (tie > most) best = names[k];
      most = larger(most, tie);
    }
    return best;
  }
};

struct MarkRoots {
  const int* aggregates;
  Index* marks;
  SPARSA_INLINE void operator()(Index i) const { marks[i] = aggregates[i] == i ? 1 : 0; }
};

struct NumberAggregates {
  const Index* numbers;
  int* aggregates;
  SPARSA_INLINE void operator()(Index i) const {
    if (aggregates[i] >= 0) aggregates[i] = static_cast<int>(numbers[aggregates[i]]);
  }
};

}  // namespace sparsa::kernels
