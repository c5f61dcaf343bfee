// The fronts of an assembly tree on one device, and their memory.
#pragma once

#include <array>
#include <atomic>

#include "direct/numeric/arena.hpp"
#include "direct/numeric/schedule.hpp"
#include "direct/numeric/shares.hpp"

namespace sparsa::detail {

using frontal::Symmetry;

enum class FrontStorage {
  /// Subtrees on threads. Only the CPU can.
  by_tasks,
  by_levels,
  /// The factors are kept on the host, and come to the device a level at a time.
  streamed
};

/// If no pivot is delayed.
struct FrontBytes {
  Index factors = 0;
  /// With `streamed`, it includes two levels' factors.
  Index work = 0;
};

class Fronts {
 public:
  struct Level {
    std::vector<int> members;
    Buffer factors;
    Buffer work;
    /// The host's copy of streamed factors, of which so many bytes are used.
    Buffer parked;
    Index factor_bytes = 0;
    /// Where its fronts' vectors end.
    Index elements = 0;
  };
  struct Task {
    FrontSchedule::Task visits;
    FrontArena kept;
  };

  /// It allocates little until `allocate`.
  Fronts(std::shared_ptr<const AssemblyTree> assembly, Device device, Dtype dtype,
         Symmetry symmetry, FrontStorage storage);
  FrontBytes expected_bytes() const { return expected_; }
  void allocate();

  /// Sizes a front for what its children have delayed.
  frontal::FrontLayout inherit(frontal::Front& front) const;
  /// Gives a level's fronts their sizes and memory, after the one below, and sends them.
  void place_level(int depth);
  /// Gives the tasks' fronts their vectors.
  void place_task_vectors();
  /// Learns what a level has delayed.
  void receive_level(int depth);
  /// With streamed factors, these move a level's to the host and back.
  void park(int depth);
  void fetch_level(int depth) const;

  /// Two stacks for each thread, for update matrices at even and odd depths.
  void prepare_stacks();
  FrontArena& stack(int depth) { return stacks_[2 * thread_number() + depth % 2]; }

  frontal::Front* on_host() const { return host_.as<frontal::Front>(); }
  frontal::Forest forest() const {
    return {sent_.as<frontal::Front>(), positions_.as<int>(), symmetry};
  }
  /// The length of all fronts' vectors.
  Index elements() const { return levels.empty() ? task_elements_ : levels.front().elements; }
  Index rows() const { return std::ssize(tree->order); }

  const std::shared_ptr<const AssemblyTree> tree;
  const Device device;
  const Dtype dtype;
  const Symmetry symmetry;
  const FrontStorage storage;
  std::vector<Level> levels;
  std::vector<Task> tasks;
  /// Ints on the device, as `frontal::Steps` names them.
  Buffer line_at;
  Buffer step_of;
  Buffer update_rows;

 private:
  void measure();
  void copy_level(int depth, bool to_device);

  Buffer host_;
  Buffer sent_;
  Buffer positions_;
  /// For levels at even and odd depths. A level keeps one that a later level has outgrown.
  std::array<Buffer, 2> work_;
  std::array<Buffer, 2> staging_;
  std::array<Index, 2> work_bytes_{};
  std::array<Index, 2> staging_bytes_{};
  std::vector<FrontArena> stacks_;
  Index stack_bytes_ = 0;
  Index task_elements_ = 0;
  FrontBytes expected_;
};

}  // namespace sparsa::detail
