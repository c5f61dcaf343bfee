// Several trial cuts of each part, a column for each, and the moves that improve them.
#pragma once

#include "direct/ordering/device/kernels/parts.hpp"

namespace sparsa::kernels::nested {

/// The weights of a cut's two sides.
struct Sides {
  int weight[2];

  /// The separator's weight, raised by imbalance. A cut that would hardly shrink its part costs
  /// more than any that does. No product is added, so that every device rounds alike.
  SPARSA_INLINE float cost(int total) const {
    const auto heavier = static_cast<float>(larger(weight[0], weight[1]));
    if (heavier > 0.8F * static_cast<float>(total)) return 1e25F * heavier;
    const auto both = static_cast<float>(weight[0] + weight[1]) + 2;
    const auto between = static_cast<float>(total - weight[0] - weight[1]) + 1;
    return between * both * both / ((float(weight[0]) + 1) * (float(weight[1]) + 1));
  }
};

/// One trial cut of one part.
struct Tally {
  Sides now;
  Sides best;
  /// The round at whose start the cut was at its best.
  int best_round;

  SPARSA_INLINE Tally at_start_of(int round, int total) const {
    return now.cost(total) <= best.cost(total) ? Tally{now, now, round} : *this;
  }
};

/// A vertex's side, the round in which that last changed, and its side in the best cut until then.
/// So going back to the best cut costs nothing for vertices that stay put.
struct Label {
  int bits;

  SPARSA_INLINE int side() const { return bits & 3; }
  SPARSA_INLINE int round() const { return bits >> 4; }
  SPARSA_INLINE int best_side(int best_round) const {
    return round() < best_round ? side() : bits >> 2 & 3;
  }
  SPARSA_INLINE int moved(int to, int in_round, int best_round) const {
    return in_round << 4 | best_side(best_round) << 2 | to;
  }
};

struct CutsRef {
  PartsRef graph;
  int trials;
  /// The one that comes next; the first is 1.
  int round;
  int* labels;
  /// Three sets, used in turn: a round reads one, adds up the next and clears the third.
  Tally* tallies;

  SPARSA_INLINE int* label(Index v, int trial) const { return labels + v * trials + trial; }
  SPARSA_INLINE Tally& tally(Index part, int trial, int ahead = 0) const {
    return tallies[((round + ahead) % 3 * Index{graph.parts} + part) * trials + trial];
  }
  SPARSA_INLINE Tally reviewed(Index part, int trial) const {
    return tally(part, trial).at_start_of(round, graph.part_weights[part]);
  }
};

/// Trial 0 halves each part's numbering, which gives a valid cut of any graph. The others put one
/// vertex in the separator and the rest on side 1. The tallies are zero at first.
struct SeedCuts {
  CutsRef cuts;

  SPARSA_INLINE void operator()(Cell at) const {
    const PartsRef& graph = cuts.graph;
    const int part = graph.part[at.row];
    const Span all = graph.vertices_of(part);
    int side = 1;
    if (at.column == 0) {
      const int middle = all.begin + all.size() / 2;
      const Span list = graph.lists[at.row];
      for (int edge = list.begin; edge < list.end && side == 1; ++edge) {
        if (graph.neighbours[edge] < middle) side = separator;
      }
      if (at.row < middle) side = 0;
    } else if (at.row == all.begin + scramble(part, at.column) % all.size()) {
      side = separator;
    }
    *cuts.label(at.row, at.column) = side;
    if (side == separator) return;
    Tally& tally = cuts.tally(part, at.column);
    atomic_add(tally.now.weight + side, graph.weights[at.row]);
    atomic_add(tally.best.weight + side, graph.weights[at.row]);
  }
};

/// One round. Vertices leave the separator for side `to`, and pull in their neighbours from the
/// other side. As all go one way, no two moves conflict, and together they cost at most their sum.
/// Each is decided on the cut as it was at the round's start.
struct MoveSeparator {
  CutsRef cuts;
  int to;
  /// A move that loses this many sixteenths of its vertex's weight is made half of the time.
  int heat;
  /// Whatever it loses, a move is made if the other side has over this share of both.
  float forced_above;
  float cap, press;

  SPARSA_INLINE void operator()(Cell at) const {
    if (at.row < cuts.graph.parts && at.lane == 0) carry_tally(at);
    const Label own{peek(cuts.label(at.row, at.column))};
    if (own.side() != separator || own.round() == cuts.round) return;
    const int part = cuts.graph.part[at.row];
    const int bearable = bearable_pull(at, part);
    if (bearable < 0 || pull(at) > bearable) return;

    const int best_round = cuts.reviewed(part, at.column).best_round;
    const Span list = cuts.graph.lists[at.row];
    int pulled = 0;
    for (int edge = list.begin + at.lane; edge < list.end; edge += at.lanes) {
      const int u = cuts.graph.neighbours[edge];
      int* address = cuts.label(u, at.column);
      const Label old{peek(address)};
      if (old.side() != 1 - to) continue;
      if (atomic_cas(address, old.bits, old.moved(separator, cuts.round, best_round)) == old.bits) {
        pulled += cuts.graph.weights[u];
      }
    }
    pulled = at.sum(pulled);
    if (at.lane != 0) return;
    poke(cuts.label(at.row, at.column), own.moved(to, cuts.round, best_round));
    int* next = cuts.tally(part, at.column, 1).now.weight;
    atomic_add(next + to, cuts.graph.weights[at.row]);
    if (pulled > 0) atomic_add(next + 1 - to, -pulled);
  }

 private:
  SPARSA_INLINE void carry_tally(Cell at) const {
    const Tally tally = cuts.reviewed(at.row, at.column);
    Tally& next = cuts.tally(at.row, at.column, 1);
    atomic_add(next.now.weight, tally.now.weight[0]);
    atomic_add(next.now.weight + 1, tally.now.weight[1]);
    next.best = tally.best;
    next.best_round = tally.best_round;
    cuts.tally(at.row, at.column, 2).now = {};
  }

  /// The most weight that the vertex may pull in, or -1 if it must stay.
  SPARSA_INLINE int bearable_pull(Cell at, int part) const {
    const int* sides = cuts.tally(part, at.column).now.weight;
    const int near = sides[to];
    const int far = sides[1 - to];
    const int total = cuts.graph.part_weights[part];
    const int between = total - near - far;
    const unsigned luck = scramble(scramble(at.row, cuts.round), at.column);
    // Only so many move that, on average, they do not overshoot.
    const auto ahead = static_cast<int>(Index{between} * (luck & 1023) >> 10);
    if (near + ahead > static_cast<int>(cap * static_cast<float>(total))) return -1;
    if (far - ahead > static_cast<int>(forced_above * static_cast<float>(near + far))) {
      return largest_int;
    }
    // About -16 log2 of a uniform number.
    const int surprise = (bits_of(2097152.F) - bits_of(static_cast<float>(luck >> 10 | 1))) >> 19;
    const auto both = static_cast<float>(near + far) + 1;
    const auto pressure =
        static_cast<int>(press * 256 * float(far - near) * float(between) / (both * float(total)));
    const int allowance = 256 + larger(-255, smaller(pressure, 256)) + heat * surprise;
    return static_cast<int>(
        smaller<Index>(Index{cuts.graph.weights[at.row]} * allowance >> 8, total));
  }

  SPARSA_INLINE int pull(Cell at) const {
    const Span list = cuts.graph.lists[at.row];
    int weight = 0;
    SPARSA_UNROLL_BY(4)
    for (int edge = list.begin + at.lane; edge < list.end; edge += at.lanes) {
      const int u = cuts.graph.neighbours[edge];
      const Label label{peek(cuts.label(u, at.column))};
      const bool just_pulled = label.side() == separator && label.round() == cuts.round;
      const int its = cuts.graph.weights[u];
      weight += label.side() == 1 - to || just_pulled ? its : 0;
    }
    return at.sum(weight);
  }
};

/// Of the trials whose numbers are alike modulo `kept`, finds the best.
struct ChooseTrials {
  CutsRef from;
  CutsRef to;
  /// For each part and trial of `to`: the trial of `from`, and its best round.
  Span* chosen;

  SPARSA_INLINE void operator()(Cell at) const {
    const int total = from.graph.part_weights[at.row];
    int winner = at.column % from.trials;
    Tally best = from.reviewed(at.row, winner);
    for (int trial = winner + to.trials; trial < from.trials; trial += to.trials) {
      const Tally other = from.reviewed(at.row, trial);
      if (other.best.cost(total) >= best.best.cost(total)) continue;
      best = other;
      winner = trial;
    }
    chosen[at.index()] = {winner, best.best_round};
    to.tally(at.row, at.column) = {best.best, best.best, to.round};
    to.tally(at.row, at.column, 1) = {};
  }
};

struct ProjectCuts {
  CutsRef from;
  CutsRef to;
  const Span* chosen;
  /// Null if the graph is the same.
  const int* group;

  SPARSA_INLINE void operator()(Cell at) const {
    const Span choice = chosen[Index{to.graph.part[at.row]} * to.trials + at.column];
    const Label label{*from.label(group != nullptr ? group[at.row] : at.row, choice.begin)};
    *to.label(at.row, at.column) = label.best_side(choice.end);
  }
};

}  // namespace sparsa::kernels::nested
