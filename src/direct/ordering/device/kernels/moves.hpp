// Rounds of moves that improve the trial cuts.
#pragma once

#include "direct/ordering/device/kernels/cuts.hpp"

namespace sparsa::kernels::nested {

/// The loads that a lane has in flight at once.
inline constexpr int batch = 4;

/// Calls `body.prepare(cell)` for each vertex and trial, and `body(at)` for those that are in the
/// separator at the round's start. They are few, so a team first gathers its own and then divides
/// its lanes among them. Teams take short runs of cells in turn, which evens out their loads.
template <class Body>
struct EachInSeparator {
  static constexpr int lanes = 256;
  static constexpr int run = 16;
  static constexpr int most_cells = 2048;
  struct Scratch {
    int count;
    short found[most_cells];
  };

  Body body;
  int teams;
  /// For each team; a multiple of `run`.
  int cells;
  /// For each cell in the separator.
  int fewest_lanes;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index which) const {
    auto& scratch = team.template scratch<Scratch>();
    if (team.rank() == 0) scratch.count = 0;
    team.sync();
    gather(scratch, which, team.rank(), Team::size);
    team.sync();

    int width = smaller(Team::size, subgroup_size);
    while (width > fewest_lanes && width * scratch.count > Team::size) width /= 2;
    const int lane = team.rank() & (width - 1);
    const unsigned mask = ~0U >> (subgroup_size - width) << (team.rank() % subgroup_size - lane);
    const int trials = body.cuts.trials;
    for (int i = team.rank() / width; i < scratch.count; i += Team::size / width) {
      const Index cell = cell_at(which, scratch.found[i]);
      body(Cell{cell >> lowest_bit(trials), static_cast<int>(cell & (trials - 1)), trials, lane,
                width, 1, mask});
    }
  }

 private:
  SPARSA_INLINE Index cell_at(Index which, int i) const {
    return (Index{i / run} * teams + which) * run + i % run;
  }

  SPARSA_INLINE void gather(Scratch& scratch, Index which, int rank, int size) const {
    const CutsRef& cuts = body.cuts;
    const Index all = Index{cuts.graph.size} * cuts.trials;
    for (int first = rank; first < cells; first += batch * size) {
      Label labels[batch];
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) {
        labels[k] = {load_shared(cuts.labels + smaller(cell_at(which, first + k * size), all - 1))};
      }
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) {
        const int i = first + k * size;
        if (i >= cells || cell_at(which, i) >= all) break;
        body.prepare(cell_at(which, i));
        if (labels[k].side() != separator || labels[k].round() == cuts.round) continue;
        scratch.found[atomic_add(&scratch.count, 1)] = static_cast<short>(i);
      }
    }
  }
};

/// A lane's next few neighbours, loaded together so that it waits for memory once. Past the end of
/// the list, the vertex itself stands in.
struct Neighbours {
  Index cells[batch];
  Label labels[batch];
  int weights[batch];

  SPARSA_INLINE Neighbours(const CutsRef& cuts, Cell at, int first, int end) {
    SPARSA_UNROLL
    for (int k = 0; k < batch; ++k) {
      const int edge = first + k * at.lanes;
      const Index u = edge < end ? cuts.graph.neighbours[edge] : at.row;
      cells[k] = u * cuts.trials + at.column;
      labels[k] = {load_shared(cuts.labels + cells[k])};
      weights[k] = cuts.graph.weights[u];
    }
  }
};

/// For each vertex that a move to side `to` could pull in, sums the weight of its neighbours in the
/// separator.
struct ClaimNeighbours {
  CutsRef cuts;
  int to;
  /// The first is zero, and the second is cleared for the next time.
  int* claims;
  int* spare;

  SPARSA_INLINE void prepare(Index cell) const { spare[cell] = 0; }

  SPARSA_INLINE void operator()(Cell at) const {
    const Span list = cuts.graph.lists[at.row];
    const int own = cuts.graph.weights[at.row];
    for (int first = list.begin + at.lane; first < list.end; first += batch * at.lanes) {
      const Neighbours next(cuts, at, first, list.end);
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (next.labels[k].side() == 1 - to) atomic_add(claims + next.cells[k], own);
      }
    }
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
  /// If the other side has over this many hundredths of both, moves are made even at a loss.
  int tolerated;
  /// If given, a vertex is charged only its share of those that it pulls in. That lets a whole
  /// patch advance where no single vertex would, but may cost more than it seems to.
  const int* claims;

  /// The first cells carry the tallies into the next round.
  SPARSA_INLINE void prepare(Index cell) const {
    if (cell >= Index{cuts.graph.parts} * cuts.trials) return;
    const Index part = cell >> lowest_bit(cuts.trials);
    const auto trial = static_cast<int>(cell & (cuts.trials - 1));
    const Tally tally = cuts.reviewed(part, trial);
    Tally& next = cuts.tally(part, trial, 1);
    atomic_add(next.now.weight, tally.now.weight[0]);
    atomic_add(next.now.weight + 1, tally.now.weight[1]);
    next.best = tally.best;
    next.best_round = tally.best_round;
    cuts.tally(part, trial, 2).now = {};
  }

  SPARSA_INLINE void operator()(Cell at) const {
    const int part = cuts.graph.part[at.row];
    const int weight = cuts.graph.weights[at.row];
    const Span list = cuts.graph.lists[at.row];
    const Index bearable = bearable_pull(at, part);
    if (bearable < 0 || price(at, list, weight) > bearable * weight) return;

    const int best_round = cuts.reviewed(part, at.column).best_round;
    const int pulled = pull(at, list, best_round);
    if (at.lane != 0) return;
    int* own = cuts.label(at.row, at.column);
    store_shared(own, Label{load_shared(own)}.moved(to, cuts.round, best_round));
    int* next = cuts.tally(part, at.column, 1).now.weight;
    atomic_add(next + to, weight);
    if (pulled > 0) atomic_add(next + 1 - to, -pulled);
  }

 private:
  /// The most that the vertex may pull in, in 256ths of its own weight; or -1 if it must stay.
  SPARSA_INLINE int bearable_pull(Cell at, int part) const {
    const int* sides = cuts.tally(part, at.column).now.weight;
    const Index near = sides[to];
    const Index far = sides[1 - to];
    const Index total = cuts.graph.part_weights[part];
    const Index between = total - near - far;
    const unsigned luck = scramble(scramble(at.row, cuts.round), at.column);
    // A guess at the weight that moves before this vertex, so that on average none overshoots.
    const Index ahead = claims != nullptr ? between : between * (luck & 1023) >> 10;
    if (100 * (near + ahead) > 75 * total) return -1;
    if (100 * (near + ahead) > 65 * (near + far)) return claims != nullptr ? 0 : 255;

    // About -16 log2 of a uniform number.
    const int surprise = (bits_of(2097152.F) - bits_of(static_cast<float>(luck >> 10 | 1))) >> 19;
    // Toward balance, and strongest where the separator is much of the part.
    const float pressure = 2048 * static_cast<float>(far - near) * static_cast<float>(between) /
                           (static_cast<float>(near + far + 1) * static_cast<float>(total));
    const int usual =
        256 + larger(-255, smaller(static_cast<int>(pressure), 256)) + heat * surprise;
    const Index excess = 100 * far - tolerated * (near + far);
    if (excess <= 0) return usual;
    const float forced = 10 * static_cast<float>(excess) / static_cast<float>(ahead + 1);
    return larger(usual, static_cast<int>(smaller(forced, 1e9F)) - 256);
  }

  /// The weight that the vertex would pull in, in 256ths.
  SPARSA_INLINE Index price(Cell at, Span list, int own) const {
    Index sum = 0;
    for (int first = list.begin + at.lane; first < list.end; first += batch * at.lanes) {
      const Neighbours next(cuts, at, first, list.end);
      int claimed[batch];
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) claimed[k] = claims != nullptr ? claims[next.cells[k]] : 0;
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) {
        const Label label = next.labels[k];
        const bool just_pulled = label.side() == separator && label.round() == cuts.round;
        if (label.side() != 1 - to && !just_pulled) continue;
        const Index whole = Index{next.weights[k]} << 8;
        sum += claims == nullptr
                   ? whole
                   : static_cast<Index>(static_cast<float>(whole) * static_cast<float>(own) /
                                        static_cast<float>(claimed[k]));
      }
    }
    return at.sum(sum);
  }

  /// Returns the weight that no other vertex pulled in first.
  SPARSA_INLINE int pull(Cell at, Span list, int best_round) const {
    int sum = 0;
    for (int first = list.begin + at.lane; first < list.end; first += batch * at.lanes) {
      const Neighbours next(cuts, at, first, list.end);
      int found[batch];
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) {
        const Label old = next.labels[k];
        found[k] = old.side() != 1 - to ? -1
                                        : atomic_cas(cuts.labels + next.cells[k], old.bits,
                                                     old.moved(separator, cuts.round, best_round));
      }
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) sum += found[k] == next.labels[k].bits ? next.weights[k] : 0;
    }
    return at.sum(sum);
  }
};

}  // namespace sparsa::kernels::nested
