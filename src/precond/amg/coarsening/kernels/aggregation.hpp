// Kernels that group nodes around roots no two of which are within a few mutual connections of each
// other (Bell, Dalton and Olson, 2012).
//
// A node that would be a root claims itself and its neighbours, and wins if no better claim is
// near. Only a few nodes bid in the first rounds, and their roots rule most others out unseen.
#pragma once

#include "device/kernels/hash.hpp"
#include "device/kernels/names.hpp"
#include "precond/amg/coarsening/kernels/strength.hpp"

namespace sparsa::kernels {

/// A node's standing is the first round in which it bids, or one of these once it is decided.
inline constexpr std::uint8_t is_root = 254;
inline constexpr std::uint8_t no_root = 255;
inline constexpr int most_bid_rounds = 14;

/// A node holds the lowest bid that has claimed it, at first bytes of this. The sign is set once a
/// root is too near for it to be beside another.
inline constexpr unsigned char unclaimed_byte = 0x7f;

/// A node's aggregate is one of these until it has one.
inline constexpr int left_out = -1;
inline constexpr int waiting = -2;

/// Nodes with a strong connection wait for an aggregate. Those with a mutual one are to bid: all of
/// them by round `last_stage`, and in each round before it a third as many.
struct OpenBids {
  StrengthRef s;
  NamesRef names;
  int last_stage;
  int* aggregates;
  std::uint8_t* standing;

  SPARSA_INLINE void operator()(Cell at) const {
    int level = 0;
    SPARSA_UNROLL_BY(4)
    for (Index p = s.begin(at.row) + at.lane, end = s.end(at.row); p < end; p += at.lanes) {
      level = larger(level, int{s.levels[p]});
    }
    level = at.max(level);
    if (at.lane != 0) return;
    const unsigned draw = scramble(names[at.row], most_bid_rounds);
    int stage = last_stage;
    unsigned share = largest_int;
    for (int k = 0; k < last_stage; ++k) stage -= draw < (share /= 3) ? 1 : 0;
    aggregates[at.row] = level > 0 ? waiting : left_out;
    standing[at.row] = level >= s.mutual ? static_cast<std::uint8_t>(stage) : no_root;
  }
};

/// What the two halves of a round share. A cell is a run of nodes, whose few bidders take turns.
struct BidRound {
  static constexpr int one_column_lanes = other_lanes;
  static constexpr int longest_run = 32;
  StrengthRef s;
  NamesRef names;
  Index nodes;
  int run;
  int round;
  std::uint8_t* standing;
  int* claims;

  /// A later round's is lower, so old claims need no clearing. A tie only puts two roots close.
  SPARSA_INLINE int bid_of(Index node) const {
    return (most_bid_rounds - round) << 27 | static_cast<int>(scramble(names[node], round) >> 4);
  }

  /// All lanes visit each node of the run that bids in this round and passes `stays`.
  template <class Stays, class Visit>
  SPARSA_INLINE void each_bidder(Cell at, Stays stays, Visit visit) const {
    const Index first = at.row * run;
    const auto count = static_cast<int>(smaller(Index{run}, nodes - first));
    unsigned own = 0;
    SPARSA_UNROLL_BY(4)
    for (int k = at.lane; k < count; k += at.lanes) {
      own |= (standing[first + k] <= round ? 1U : 0U) << k;
    }
    unsigned bidders = 0;
    for (; own != 0; own &= own - 1) {
      bidders |= (stays(first + lowest_bit(own)) ? 1U : 0U) << lowest_bit(own);
    }
    for (bidders = at.sum(bidders); bidders != 0; bidders &= bidders - 1) {
      visit(first + lowest_bit(bidders));
    }
  }

  /// Visits this lane's share of a node's neighbours, and the node itself in place of the others.
  template <class Visit>
  SPARSA_INLINE void each_neighbour(Index node, int lane, int lanes, Visit visit) const {
    SPARSA_UNROLL_BY(4)
    for (Index p = s.begin(node) + lane, end = s.end(node); p < end; p += lanes) {
      const int column = s.columns[p];
      visit(s.levels[p] >= s.mutual ? column : static_cast<int>(node));
    }
  }
};

struct PlaceBids : BidRound {
  SPARSA_INLINE void operator()(Cell at) const {
    const auto stays = [&](Index node) {
      const bool free = load_shared(claims + node) >= 0;
      if (!free) standing[node] = no_root;
      return free;
    };
    each_bidder(at, stays, [&](Index node) {
      int signs = 0;
      each_neighbour(node, at.lane, at.lanes, [&](int j) { signs |= load_shared(claims + j); });
      if (at.max(signs < 0 ? 1 : 0) != 0) {
        if (at.lane == 0) standing[node] = no_root;
        return;
      }
      const int bid = bid_of(node);
      if (at.lane == 0) atomic_min(claims + node, bid);
      each_neighbour(node, at.lane, at.lanes, [&](int j) {
        if (j != node) atomic_min(claims + j, bid);
      });
    });
  }
};

struct SettleBids : BidRound {
  /// Whether a bidder looks one step past the nodes that it claims.
  bool wide;

  SPARSA_INLINE void operator()(Cell at) const {
    each_bidder(
        at, [](Index) { return true; },
        [&](Index node) {
          const int bid = bid_of(node);
          int beaten = 0;
          each_near(node, at,
                    [&](int j) { beaten |= (load_shared(claims + j) & largest_int) < bid; });
          if (at.max(beaten) != 0) return;
          if (at.lane == 0) standing[node] = is_root;
          each_near(node, at, [&](int j) {
            if (load_shared(claims + j) >= 0)
              atomic_or(reinterpret_cast<unsigned*>(claims + j), 1U << 31);
          });
        });
  }

 private:
  /// It does not look through a hub, nor through a ghost, whose row another rank has.
  template <class Visit>
  SPARSA_INLINE void each_near(Index node, Cell at, Visit visit) const {
    constexpr int longest = 64;
    if (at.lane == 0) visit(static_cast<int>(node));
    each_neighbour(node, at.lane, at.lanes, [&](int j) {
      visit(j);
      if (wide && j != node && j < nodes && s.length(j) <= longest) each_neighbour(j, 0, 1, visit);
    });
  }
};

/// A root, or a waiting node beside one, takes the root's number as its aggregate.
struct GatherAroundRoots {
  static constexpr int one_column_lanes = 1;
  StrengthRef s;
  const std::uint8_t* standing;
  int* aggregates;

  SPARSA_INLINE void operator()(Cell at) const {
    if (aggregates[at.row] != waiting) return;
    int root = waiting;
    SPARSA_UNROLL_BY(4)
    for (Index p = s.begin(at.row) + at.lane, end = s.end(at.row); p < end; p += at.lanes) {
      const int j = s.columns[p];
      const bool joins = (s.levels[p] >= s.mutual) & (standing[j] == is_root);
      root = larger(root, joins ? j : waiting);
    }
    root = at.max(root);
    if (at.lane == 0)
      aggregates[at.row] = standing[at.row] == is_root ? static_cast<int>(at.row) : root;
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
    constexpr int batch = 4;
    const int length = smaller(s.length(i), 4096);
    for (int first = 0; first < length; first += batch) {
      int theirs[batch];
      int levels[batch];
      SPARSA_UNROLL
      for (int e = 0; e < batch; ++e) {
        const Index p = s.begin(i) + smaller(first + e, length - 1);
        theirs[e] = before[s.columns[p]];
        levels[e] = first + e < length ? s.levels[p] % s.mutual : 0;
      }
      SPARSA_UNROLL
      for (int e = 0; e < batch; ++e) {
        int level = theirs[e] >= 0 ? levels[e] : 0;
        if (level == 0) continue;
        SPARSA_UNROLL
        for (int k = 0; k < candidates; ++k) {
          if (level == 0 || (names[k] != theirs[e] && names[k] != waiting)) continue;
          names[k] = theirs[e];
          ties[k] += level;
          level = 0;
        }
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
