// Level-scheduled work on the rows of a triangle.
//
// The work is a struct with `void operator()(Cell at) const`, where `at.row` is a slot: a row's
// place in the order of levels. It may read what the work on earlier levels wrote in its column.
#pragma once

#include "device/kernels/kernel.hpp"

namespace sparsa::kernels {

struct alignas(8) Level {
  /// Its first slot. It ends where the next level starts.
  int start;
  /// Each cell has 2^lane_bits lanes, at most a warp; one on the CPU.
  int lane_bits;
};

/// What a thread does in a level, over `count` of the `columns`, from `first` on. A thread's
/// number must equal its place in the warp, modulo 32.
template <class Number>
SPARSA_INLINE Cell cell_of(Number thread, Level level, int first, int count, int columns) {
  const int lanes = 1 << level.lane_bits;
  const int lane = static_cast<int>(thread & (lanes - 1));
  const Number cell = thread >> level.lane_bits;
  const Number row = count == 1 ? cell : cell / count;
  return {.row = level.start + Index{row},
          .column = first + static_cast<int>(cell - row * count),
          .columns = columns,
          .lane = lane,
          .lanes = lanes,
          .mask = ~0U >> (32 - lanes) << (static_cast<int>(thread & (subgroup_size - 1)) - lane)};
}

/// A map over the threads of one level.
template <class Work>
struct WideLevel {
  Work work;
  Level level;
  int columns;

  SPARSA_INLINE void operator()(Index thread) const {
    work(cell_of(thread, level, 0, columns, columns));
  }
};

/// Columns do not depend on each other, so each team takes this many through a run of levels.
inline constexpr int team_columns = 8;

/// Levels [begin, end), each too small to be worth a launch, with a barrier after each.
template <class Work>
struct NarrowLevels {
  static constexpr int lanes = 512;
  Work work;
  const Level* levels;
  int begin;
  int end;
  int columns;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index group) const {
    const int first = static_cast<int>(group * team_columns);
    const int count = smaller(team_columns, columns - first);
    Level level = levels[begin];
    for (int which = begin; which < end; ++which) {
      const Level next = levels[which + 1];
      const int threads = (next.start - level.start) * count << level.lane_bits;
      for (int thread = team.rank(); thread < threads; thread += Team::size) {
        work(cell_of(thread, level, first, count, columns));
      }
      team.sync();
      level = next;
    }
  }
};

}  // namespace sparsa::kernels
