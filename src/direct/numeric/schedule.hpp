// Which fronts are factored together. On the CPU, threads take whole subtrees; the fronts above
// those, and on a GPU all of them, go a level at a time.
#pragma once

#include "direct/symbolic/assembly_tree.hpp"

namespace sparsa::detail {

struct FrontSchedule {
  struct Visit {
    int front;
    int depth;
    /// Whether its parent is outside the task.
    bool last_of_subtree;
  };
  /// One thread's task: some subtrees, children first.
  using Task = std::vector<Visit>;

  /// The dearest first.
  std::vector<Task> tasks;
  /// The other fronts, by depth and ascending.
  std::vector<std::vector<int>> levels;
};

/// Multiplications for a front with so many pivots and update rows, without a symmetry.
inline double front_cost(double pivots, double updates) {
  return pivots * (updates * (updates + pivots) + pivots * pivots / 3);
}

/// With no threads there are no tasks.
FrontSchedule schedule_fronts(const AssemblyTree& tree, int threads);

}  // namespace sparsa::detail
