#include "batch/attempts.hpp"

#include <algorithm>
#include <utility>

#include "batch/kernels/krylov.hpp"
#include "core/poll.hpp"
#include "device/launch.hpp"
#include "device/survey.hpp"

namespace sparsa::detail {
namespace {

using kernels::AttemptByBlocks;
using kernels::AttemptByWarps;
using kernels::Place;

/// About as many teams as the largest GPU runs at once, and what they may hold in all.
constexpr Index most_gpu_teams = 2560;
constexpr Index most_spill_bytes = Index{1} << 30;
/// Multiplications between two looks for Ctrl-C: for a GPU, and for each thread of the CPU.
constexpr double gpu_launch_work = 1e11;
/// A desktop's watchdog allows a launch about two seconds, on a GPU that may be slow in doubles.
constexpr double vulkan_launch_work = 4e9;
constexpr Index vulkan_teams_per_processor = 20;
constexpr double thread_launch_work = 2e8;
/// Refinement that improves at every step converges in far fewer steps than this.
constexpr int most_refinements = 60;

/// Allocates a team's arrays in scratch memory while they fit, and the rest in device memory
/// (spill).
class Arena {
 public:
  explicit Arena(Index scratch_bytes) : scratch_bytes_(scratch_bytes) {}

  template <class T>
  Place take(Index count) {
    const Index bytes = (count * Index{sizeof(T)} + 15) / 16 * 16;
    const bool spilled = used_[0] + bytes > scratch_bytes_;
    const Index offset = std::exchange(used_[spilled], used_[spilled] + bytes);
    return {static_cast<int>(offset), spilled};
  }
  /// In whole cache lines.
  Index spill_bytes() const { return (used_[1] / 128 + 1) * 128; }

 private:
  Index scratch_bytes_;
  Index used_[2] = {};
};

template <class T>
Buffer upload(std::span<const T> list, Device device) {
  const Buffer copy = Buffer::of<T>(device, std::ssize(list));
  copy_bytes(copy.as(), device, list.data(), Device(), static_cast<Index>(list.size_bytes()));
  return copy;
}

/// The kernel has its pattern, its residual and its method. `work` is one member's, at most.
template <class W, class Kernel>
void launch_attempt(Chunk& chunk, std::span<const int> members, Kernel kernel, Arena arena,
                    double work) {
  const Device device = chunk.device;
  kernels::BatchTask& task = kernel.task;
  task.trial = arena.take<W>(task.pattern.rows);
  task.weights = arena.take<double>(task.pattern.rows);
  task.spill_bytes = arena.spill_bytes();

  const Index count = std::ssize(members);
  const bool vulkan = device.backend() == Backend::vulkan;
  const Index gpu_teams =
      vulkan ? vulkan_teams_per_processor * facts_of(device).processors : most_gpu_teams;
  const Index team_count = std::min({count, device.is_cpu() ? thread_count() : gpu_teams,
                                     std::max<Index>(most_spill_bytes / task.spill_bytes, 1)});
  const double launch_work = device.is_cpu() ? thread_launch_work * thread_count()
                             : vulkan        ? vulkan_launch_work
                                             : gpu_launch_work;
  const Index each_launch = std::max(team_count, static_cast<Index>(launch_work / (work + 1)));

  const Buffer spill(device, team_count, task.spill_bytes);
  const Buffer listed = upload(members, device);
  const Buffer statuses = upload<kernels::MemberStatus>(chunk.statuses, device);
  const Buffer taken = Buffer::of<int>(device, 1);
  task.spill = spill.as<char>();
  task.statuses = statuses.as<kernels::MemberStatus>();
  task.taken = taken.as<int>();
  for (Index done = 0; done < count; done += each_launch) {
    if (done > 0) device.synchronize();
    announce({.name = "solving", .done = done, .total = count});
    task.members = listed.as<int>() + done;
    task.count = static_cast<int>(std::min(each_launch, count - done));
    taken.fill(0);
    // On the CPU, this cost gives each team a thread.
    teams(device, {.rows = team_count, .cost = Index{1} << 20}, kernel);
  }
  chunk.statuses = fetch(task.statuses, device, std::ssize(chunk.statuses));
  chunk.task.guess = chunk.task.x;
}

template <class W>
void krylov_in(Chunk& chunk, std::span<const int> members, const MemberLayout& layout,
               kernels::MemberMethod method, int budget, int patience) {
  using Kernel = AttemptByBlocks<kernels::MemberKrylov<W>>;
  const int rows = layout.pattern.rows;
  Arena arena(sizeof(typename Kernel::Scratch));
  Kernel kernel{chunk.task, {}};
  kernel.task.pattern = layout.pattern;
  kernel.task.budget = budget;
  kernel.method.method = method;
  kernel.method.patience = patience;
  kernel.method.direction = arena.take<W>(rows);
  kernel.task.residual = arena.take<W>(rows);
  kernel.method.product = arena.take<W>(rows);
  kernel.method.correction = arena.take<W>(rows);
  kernel.method.second_product = arena.take<W>(rows);
  kernel.method.entries = arena.take<W>(layout.slots);
  kernel.method.scales = arena.take<double>(rows);
  const double iteration = 2 * static_cast<double>(layout.slots) + 10.0 * rows;
  launch_attempt<W>(chunk, members, kernel, arena, iteration * std::min(budget, 10 * rows));
}

template <class W, class Kernel>
void band_by(Chunk& chunk, std::span<const int> members, const BandLayout& layout,
             bool replaces_noise) {
  const int rows = layout.pattern.rows;
  Arena arena(sizeof(typename Kernel::Scratch));
  Kernel kernel{chunk.task, {}};
  kernel.task.pattern = layout.pattern;
  kernel.task.budget = most_refinements;
  kernel.method.shape = layout.shape;
  kernel.method.replaces_noise = replaces_noise;
  kernel.task.residual = arena.take<W>(rows);
  kernel.method.pivots = arena.take<short>(rows);
  kernel.method.band = arena.take<W>(layout.shape.size);
  kernel.method.row_scales = arena.take<double>(rows);
  kernel.method.column_scales = arena.take<double>(rows);
  launch_attempt<W>(chunk, members, kernel, arena, layout.work + 100.0 * rows);
}

template <class W>
void band_in(Chunk& chunk, std::span<const int> members, const BandLayout& layout,
             bool replaces_noise) {
  using Method = kernels::MemberBand<W>;
  // Up to this depth a step of elimination has no work for more lanes than a warp's.
  constexpr Index warp_depth = 24;
  if (layout.depth <= warp_depth) {
    band_by<W, AttemptByWarps<Method>>(chunk, members, layout, replaces_noise);
  } else {
    band_by<W, AttemptByBlocks<Method>>(chunk, members, layout, replaces_noise);
  }
}

}  // namespace

void attempt_krylov(Chunk& chunk, std::span<const int> members, const MemberLayout& layout,
                    kernels::MemberMethod method, int budget, int patience) {
  if (members.empty()) return;
  const auto attempt =
      is_complex(chunk.dtype) ? krylov_in<kernels::Complex<double>> : krylov_in<double>;
  attempt(chunk, members, layout, method, budget, patience);
}

void attempt_band(Chunk& chunk, std::span<const int> members, const BandLayout& layout,
                  bool replaces_noise) {
  if (members.empty()) return;
  const auto attempt =
      is_complex(chunk.dtype) ? band_in<kernels::Complex<double>> : band_in<double>;
  attempt(chunk, members, layout, replaces_noise);
}

}  // namespace sparsa::detail
