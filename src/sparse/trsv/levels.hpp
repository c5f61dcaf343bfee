// The levels of a triangle: the rows of each need only rows of earlier ones. They depend on no
// values, so a solve and an incomplete factorisation can share them.
#pragma once

#include <algorithm>
#include <vector>

#include "device/launch.hpp"
#include "sparse/matrix.hpp"
#include "sparse/trsv/kernels/levels.hpp"

namespace sparsa::detail {

class Levels {
 public:
  /// Of the strict lower or upper triangle of a square pattern. One pass over it, on the host.
  Levels(const Pattern& pattern, bool lower);
  /// The same on the pattern's device, if the rows come in runs within which none is joined to
  /// another. `starts` holds the first row of each run, none of them empty, and then the end.
  Levels(const Pattern& pattern, bool lower, const std::vector<int>& starts);
  /// For work on other items than rows, which has no `offsets`. The last level starts at the end.
  Levels(std::vector<kernels::Level> levels, Buffer order);

  /// These levels for other work than a solve, with so many lanes for each cell on a GPU.
  Levels with_lanes(int lanes) const;

  bool lower() const { return lower_; }
  int count() const { return static_cast<int>(levels_.size() - 1); }
  /// The row in each slot.
  const int* order() const { return order_.as<int>(); }
  /// Where each slot's entries start, were the strict triangle stored in that order; and the end.
  const Index* offsets() const { return offsets_.as<Index>(); }
  Index entries() const { return entries_; }

  /// Calls wide(level) for each level that gets a launch to itself, and narrow(begin, end) for
  /// each run of levels that share one, in order.
  template <class Wide, class Narrow>
  void for_each_launch(int columns, const Wide& wide, const Narrow& narrow) const {
    // Past this, one team takes longer than a launch, or than waking the CPU's threads.
    const Index most_threads = order_.device().is_cpu() ? 4096 : 1024;
    const int team_columns = std::min(columns, kernels::team_columns);
    int begin = 0;
    for (int level = 0; level < count(); ++level) {
      if (threads(level, team_columns) <= most_threads) continue;
      if (begin < level) narrow(begin, level);
      wide(level);
      begin = level + 1;
    }
    if (begin < count()) narrow(begin, count());
  }

  /// Runs work, as sparse/trsv/kernels/levels.hpp describes it, on every slot and column. It only
  /// launches kernels. The CUDA layer must name WideLevel<Work> and NarrowLevels<Work>.
  template <class Work>
  void run(int columns, const Work& work) const {
    const Device device = order_.device();
    const Index groups = (Index{columns} + kernels::team_columns - 1) / kernels::team_columns;
    for_each_launch(
        columns,
        [&](int level) {
          map(device, threads(level, columns),
              kernels::WideLevel<Work>{work, levels_[level], columns});
        },
        [&](int begin, int end) {
          const Index slots = levels_[end].start - levels_[begin].start;
          teams(device, {.rows = groups, .cost = slots * kernels::team_columns},
                kernels::NarrowLevels<Work>{work, on_device_.as<kernels::Level>(), begin, end,
                                            columns});
        });
  }

 private:
  Index threads(int level, int columns) const {
    const Index slots = levels_[level + 1].start - levels_[level].start;
    return slots * columns << levels_[level].lane_bits;
  }

  bool lower_;
  /// With one more, which starts at the end.
  std::vector<kernels::Level> levels_;
  Buffer on_device_;
  Buffer order_;
  Buffer offsets_;
  Index entries_ = 0;
};

}  // namespace sparsa::detail
