// The pattern of an incomplete factorisation, and the order of its rows.
#pragma once

#include "device/kernels/hash.hpp"
#include "precond/incomplete/kernels/node_runs.hpp"

namespace sparsa::kernels {

struct SurveyPattern {
  enum { missing_diagonals, missing_mirrors, rows_with_gaps };
  using Totals = TotalsOf<3>;
  PatternRef a;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const auto row = static_cast<int>(at.row);
    for (Index p = a.begin(row) + at.lane; p < a.end(row); p += at.lanes) {
      if (a.find(a.columns[p], row) < 0) totals.add(missing_mirrors, 1);
    }
    if (at.lane != 0) return;
    if (a.find(row, row) < 0) totals.add(missing_diagonals, 1);
    if (a.length(row) > 0 && a.columns[a.end(row) - 1] - a.columns[a.begin(row)] >= a.length(row)) {
      totals.add(rows_with_gaps, 1);
    }
  }
};

/// A map over rows + 1.
struct MakeDiagonalPattern {
  Index rows;
  Index* offsets;
  int* columns;

  SPARSA_INLINE void operator()(Index i) const {
    offsets[i] = i;
    if (i < rows) columns[i] = static_cast<int>(i);
  }
};

/// The nodes that each node's rows reach. Without `columns` it only counts them, into `offsets`.
struct ListJoinedNodes {
  PatternRef a;
  NodeRuns nodes;
  Index* offsets;
  int* columns;

  SPARSA_INLINE void operator()(Index node) const {
    Index count = 0;
    for (int from = 0; from < nodes.rows; ++count) {
      int least = largest_int;
      for (int row = nodes.begin(node); row < nodes.end(node); ++row) {
        const Index p = lower_bound(a.columns, a.begin(row), a.end(row), from);
        if (p < a.end(row)) least = smaller(least, a.columns[p]);
      }
      if (least == largest_int) break;
      if (columns != nullptr) columns[offsets[node] + count] = nodes.node_of(least);
      from = nodes.end(nodes.node_of(least));
    }
    if (columns == nullptr) offsets[node] = count;
  }
};

/// Groups rows into independent sets, over several rounds. A row waits until the neighbours that
/// precede it were placed in earlier rounds, so the result does not depend on timing.
struct GroupingRound {
  int number;
  /// For each row, the round that placed it and its group; or -1.
  int* placed_in;
  int* groups;

  SPARSA_INLINE bool was_placed(Index row) const {
    const int round = load_shared(placed_in + row);
    return round >= 0 && round < number;
  }
  SPARSA_INLINE void place(Index row, int group) const {
    groups[row] = group;
    atomic_cas(placed_in + row, -1, number);
  }
};

/// Each round finds one level of the lower triangle.
struct FindLevel {
  PatternRef a;
  GroupingRound round;

  SPARSA_INLINE void operator()(Cell at) const {
    if (round.was_placed(at.row)) return;
    int waits = 0;
    for (Index p = a.begin(at.row) + at.lane; waits == 0 && p < a.end(at.row); p += at.lanes) {
      if (a.columns[p] >= at.row) break;
      if (!round.was_placed(a.columns[p])) waits = 1;
    }
    if (at.max(waits) == 0 && at.lane == 0) round.place(at.row, round.number);
  }
};

/// A round of Jones and Plassmann's colouring of a symmetric pattern: each row takes the lowest
/// colour that no neighbour with a lower hash has.
struct TakeColour {
  PatternRef a;
  GroupingRound round;

  SPARSA_INLINE void operator()(Cell at) const {
    if (round.was_placed(at.row)) return;
    const unsigned turn = scramble(at.row, 0);
    for (int first = 0;; first += 32) {
      unsigned taken = 0;
      int waits = 0;
      for (Index p = a.begin(at.row) + at.lane; waits == 0 && p < a.end(at.row); p += at.lanes) {
        const Index other = a.columns[p];
        if (scramble(other, 0) >= turn) continue;
        const int colour = round.was_placed(other) ? round.groups[other] : -1;
        if (colour < 0) waits = 1;
        if (colour >= first && colour < first + 32) taken |= 1U << (colour - first);
      }
      if (at.max(waits) != 0) return;
      taken = unite_bits(at, taken);
      if (taken == ~0U) continue;
      if (at.lane == 0) round.place(at.row, first + lowest_bit(~taken));
      return;
    }
  }

 private:
  SPARSA_INLINE static unsigned unite_bits([[maybe_unused]] Cell at, unsigned bits) {
#ifdef SPARSA_GPU
    for (int step = at.lanes / 2; step > 0; step /= 2) {
      bits |= exchange(at.mask, bits, step * at.spacing);
    }
#endif
    return bits;
  }
};

struct CountGroups {
  enum { placed_rows, count };
  using Totals = TotalsOf<1, 1>;
  const int* groups;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    if (groups[at.row] >= 0) totals.add(placed_rows, 1);
    totals.raise(count, groups[at.row] + 1);
  }
};

/// From the old row at each new place: the new place of each old row, and the new rows' lengths.
struct PlaceSortedRows {
  PatternRef a;
  const Index* old_rows;
  int* places;
  Index* lengths;

  SPARSA_INLINE void operator()(Index i) const {
    places[old_rows[i]] = static_cast<int>(i);
    lengths[i] = a.length(old_rows[i]);
  }
};

/// Moves each row to its place and renames its columns, which are then out of order.
struct RenameColumns {
  PatternRef a;
  const int* places;
  const Index* offsets;
  int* columns;

  SPARSA_INLINE void operator()(Cell at) const {
    const Index move = offsets[places[at.row]] - a.begin(at.row);
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      columns[p + move] = places[a.columns[p]];
    }
  }
};

/// Takes a block of vectors to the new order, or back.
template <class T>
struct MoveVectorRows {
  const int* places;
  bool back;
  const T* from;
  T* to;

  SPARSA_INLINE void operator()(Cell at) const {
    const Index placed = Index{places[at.row]} * at.columns + at.column;
    to[back ? at.index() : placed] = from[back ? placed : at.index()];
  }
};

}  // namespace sparsa::kernels
