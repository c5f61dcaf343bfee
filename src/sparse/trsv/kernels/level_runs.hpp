// Laying out the levels of a triangle whose rows are already sorted by level.
#pragma once

#include "sparse/kernels/csr.hpp"
#include "sparse/trsv/kernels/levels.hpp"

namespace sparsa::kernels {

struct LevelSize {
  Index entries;
  /// Negated for an atomic minimum. It stays 0 if all rows are short.
  int minus_longest;
};

struct LevelTable {
  /// With one more, which starts at the end.
  const Level* levels;
  int count;
  LevelSize* sizes;

  SPARSA_INLINE int level_of(Index slot) const {
    int low = 0;
    for (int high = count; high - low > 1;) {
      const int middle = low + (high - low) / 2;
      (levels[middle].start <= slot ? low : high) = middle;
    }
    return low;
  }
};

/// Each slot's row, and the length of that in the strict triangle. An upper one runs backward.
struct MeasureRuns {
  static constexpr int short_row = 63;
  PatternRef a;
  int rows;
  bool lower;
  LevelTable table;
  int* order;
  Index* lengths;

  SPARSA_INLINE void operator()(Index slot) const {
    const auto row = static_cast<int>(lower ? slot : rows - 1 - slot);
    const Index cut = lower_bound(a.columns, a.begin(row), a.end(row), lower ? row : row + 1);
    const auto length = static_cast<int>(lower ? cut - a.begin(row) : a.end(row) - cut);
    order[slot] = row;
    lengths[slot] = length;
    if (length > short_row) atomic_min(&table.sizes[table.level_of(slot)].minus_longest, -length);
  }
};

struct CountLevelEntries {
  LevelTable table;
  const Index* offsets;

  SPARSA_INLINE void operator()(Index level) const {
    const Level* mine = table.levels + level;
    table.sizes[level].entries = offsets[mine[1].start] - offsets[mine[0].start];
  }
};

}  // namespace sparsa::kernels
