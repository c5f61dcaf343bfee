// Kernels for PMIS, which splits nodes into coarse and fine (De Sterck, Yang and Heys, 2006).
#pragma once

#include "device/kernels/hash.hpp"
#include "device/kernels/names.hpp"
#include "precond/amg/coarsening/kernels/strength.hpp"

namespace sparsa::kernels {

enum class Split : std::uint8_t { undecided, coarse, fine };

/// How many nodes depend strongly on each.
struct CountInfluence {
  StrengthRef s;
  int* influence;

  SPARSA_INLINE void operator()(Cell at) const {
    for (Index p = s.begin(at.row) + at.lane, end = s.end(at.row); p < end; p += at.lanes) {
      if (s.levels[p] != 0) atomic_add(influence + s.columns[p], 1);
    }
  }
};

struct StartSplit {
  const int* influence;
  Split* split;
  SPARSA_INLINE void operator()(Index i) const {
    split[i] = influence[i] > 0 ? Split::undecided : Split::fine;
  }
};

/// Of two undecided nodes with a strong connection, the less influential is marked as beaten.
struct CompareInfluence {
  StrengthRef s;
  const int* influence;
  const Split* split;
  NamesRef names;
  int round;
  int* beaten;

  SPARSA_INLINE void operator()(Cell at) const {
    if (split[at.row] != Split::undecided) return;
    const Index mine = rank(at.row);
    for (Index p = s.begin(at.row) + at.lane, end = s.end(at.row); p < end; p += at.lanes) {
      const int j = s.columns[p];
      if (s.levels[p] == 0 || split[j] != Split::undecided) continue;
      // Only global indices that are a multiple of 2^31 apart can tie.
      const Index theirs = rank(j);
      if (theirs != mine) store_shared(beaten + (theirs < mine ? j : at.row), round);
    }
  }

 private:
  SPARSA_INLINE Index rank(Index i) const {
    return (Index{influence[i]} << 31) + scramble(names[i]);
  }
};

/// The unbeaten become coarse, and those that depend on a coarse node fine. Counts the rest.
struct SettleSplit {
  using Totals = TotalsOf<1>;
  StrengthRef s;
  const Split* before;
  const int* beaten;
  int round;
  Split* after;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    Split mine = now(at.row);
    if (mine == Split::undecided) {
      int sources = 0;
      for (Index p = s.begin(at.row) + at.lane, end = s.end(at.row); p < end; p += at.lanes) {
        if (s.levels[p] != 0 && now(s.columns[p]) == Split::coarse) ++sources;
      }
      if (at.sum(sources) > 0) mine = Split::fine;
    }
    if (at.lane != 0) return;
    after[at.row] = mine;
    if (mine == Split::undecided) totals.add(0, 1);
  }

 private:
  SPARSA_INLINE Split now(Index i) const {
    return before[i] == Split::undecided && beaten[i] < round ? Split::coarse : before[i];
  }
};

struct MarkCoarse {
  const Split* split;
  Index* marks;
  SPARSA_INLINE void operator()(Index i) const { marks[i] = split[i] == Split::coarse ? 1 : 0; }
};

/// A coarse node's number on the next level; -1 for a fine one, and -2 for one that is left out.
struct NumberCoarse {
  const Index* starts;
  const double* largest;
  int* numbers;
  SPARSA_INLINE void operator()(Index i) const {
    numbers[i] = starts[i + 1] > starts[i] ? static_cast<int>(starts[i]) : largest[i] > 0 ? -1 : -2;
  }
};

}  // namespace sparsa::kernels
