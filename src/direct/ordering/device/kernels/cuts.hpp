// Several trial cuts of each part, a column for each.
#pragma once

#include "direct/ordering/device/kernels/parts.hpp"

namespace sparsa::kernels::nested {

/// The weights of a cut's two sides.
struct Sides {
  int weight[2];

  /// The separator's weight, raised by imbalance. A cut that hardly shrinks its part costs more
  /// than any that does. Here and in the moves no product of floats is added to anything, so that
  /// every device rounds alike.
  SPARSA_INLINE float cost(int total) const {
    const auto heavier = static_cast<float>(larger(weight[0], weight[1]));
    if (heavier > 0.8F * static_cast<float>(total)) return 1e20F * heavier;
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
  /// A power of two.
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

/// Where a trial of a part comes from.
struct Choice {
  int trial;
  int best_round;
};

/// Of the trials whose numbers are alike modulo the number that are kept, finds the best.
struct ChooseTrials {
  CutsRef from;
  CutsRef to;
  Choice* chosen;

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

/// For the last trial. The terms are whole numbers, so that their order does not matter, and
/// bounded, so that a part with no good cut does not hide the rest.
struct SumCosts {
  enum { costs, failures };
  using Totals = TotalsOf<2>;
  CutsRef cuts;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const int total = cuts.graph.part_weights[at.row];
    const float cost = cuts.tally(at.row, cuts.trials - 1).best.cost(total);
    const float bound = 4 * static_cast<float>(total);
    totals.add(costs, floorf(smaller(cost, bound)));
    totals.add(failures, cost > bound ? 1 : 0);
  }
};

struct ProjectCuts {
  CutsRef from;
  CutsRef to;
  const Choice* chosen;
  /// Null if the graph is the same.
  const int* group;

  SPARSA_INLINE void operator()(Cell at) const {
    const Choice choice = chosen[Index{to.graph.part[at.row]} * to.trials + at.column];
    const Label label{*from.label(group != nullptr ? group[at.row] : at.row, choice.trial)};
    *to.label(at.row, at.column) = label.best_side(choice.best_round);
  }
};

}  // namespace sparsa::kernels::nested
