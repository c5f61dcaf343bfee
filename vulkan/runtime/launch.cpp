#include "runtime/launch.hpp"

#include <cstring>
#include <utility>

#include "shader/arguments.hpp"

namespace sparsa::vulkan {
namespace {

using gpu::KernelKind;
using shader::Constant;

constexpr int warp = kernels::subgroup_size;
static_assert(sizeof(double) * gpu::partial_doubles <= Gpu::scratch_bytes);

struct Plan {
  Variant variant;
  std::int64_t items_per_block = gpu::sweep_threads;
  std::int64_t most_blocks_at_once;
};

/// As many teams in a block as its shared memory holds, up to 128 threads.
void plan_teams(const Gpu& gpu, const Shader& shader, Plan& plan) {
  const int lanes = shader.shape.lanes;
  const int each = shader.shape.scratch_bytes;
  const int width = static_cast<int>(gpu.adapter.width);
  const int limit = static_cast<int>(gpu.adapter.properties.limits.maxComputeSharedMemorySize);
  const auto fits = [&](int threads) {
    const int slots = plan.variant.lockstep ? threads * shader::slot_bytes : 0;
    return shader.fixed_shared_bytes + threads / lanes * each + slots <= limit;
  };
  // In lockstep each team waits for the slowest in its block.
  const int fewest = std::max({lanes, width, warp});
  int threads = lanes > warp || plan.variant.lockstep ? fewest : each > 8192 ? 64 : 128;
  while (threads > std::max(lanes, width) && !fits(threads)) threads /= 2;
  plan.items_per_block = threads / lanes;
  plan.variant[Constant::threads] = threads;
  const int scratch = threads / lanes * each;
  if (fits(threads)) {
    plan.variant[Constant::scratch_bytes] = scratch;
  } else if (shader::scratch_may_overflow(lanes, each)) {
    plan.most_blocks_at_once =
        std::min<std::int64_t>(plan.most_blocks_at_once, Gpu::scratch_bytes / scratch);
  } else {
    throw Failure(gpu.name + " has too little shared memory for the kernel " + shader.name);
  }
}

Plan plan_launch(const Gpu& gpu, const Shader& shader, const gpu::LaunchState& state) {
  Plan plan{.most_blocks_at_once =
                std::min(gpu.adapter.properties.limits.maxComputeWorkGroupCount[0], 1U << 30)};
  Variant& variant = plan.variant;
  const auto kind = static_cast<KernelKind>(shader.shape.kind);
  const int row_lanes = 1 << (state.column_bits + state.lane_bits);
  // The lanes over which it may exchange values.
  const int span = kind == KernelKind::map    ? warp
                   : kind == KernelKind::team ? std::min(shader.shape.lanes, warp)
                   : state.lane_bits > 0      ? row_lanes
                                              : 1;
  variant.lockstep = shader.lockstep.size > 0 && std::cmp_greater(span, gpu.adapter.width);
  variant[Constant::threads] = gpu::sweep_threads;
  variant[Constant::width] = gpu.adapter.width;
  variant[Constant::software] = gpu.adapter.is_lavapipe ? 1 : 0;
  variant[Constant::flushes] = gpu.adapter.keeps_subnormal[0] ? 0 : 1;
  variant[Constant::divides] = gpu.divides ? 1 : 0;
  variant[Constant::fuses] = gpu.fuses ? 1 : 0;
  if (kind == KernelKind::team) plan_teams(gpu, shader, plan);
  if (kind == KernelKind::sweep) {
    variant[Constant::instance] = gpu::instance_for(shader.shape.one_column_lanes, state);
    plan.items_per_block /= row_lanes;
  }
  variant[Constant::shared_bytes] =
      shader.fixed_shared_bytes + variant[Constant::scratch_bytes] +
      (variant.lockstep ? variant[Constant::threads] * shader::slot_bytes : 0);
  return plan;
}

/// Vulkan does not say how many blocks run at once.
std::int64_t persistent_blocks(const Gpu& gpu) {
  constexpr int each = 8;
  return gpu::persistent_blocks(each * gpu.adapter.facts.processors);
}

}  // namespace

void launch(Gpu& gpu, const void* kernel, const void* bytes, const sparsa_launch* shape) {
  const Shader& shader = *static_cast<const Shader*>(kernel);
  const bool sweeps = static_cast<KernelKind>(shader.shape.kind) == KernelKind::sweep;
  Capture& current = capture();
  const bool captured = current.gpu == &gpu;
  if (shape->host_bytes > 0) require_uncaptured(gpu);

  shader::Arguments arguments{};
  gpu::LaunchState& state = arguments.state;
  state.items = shape->items;
  state.running = current.running;
  state.partials = reinterpret_cast<double*>(gpu.scratch.address);
  if (sweeps) {
    gpu::lay_out_sweep(state, *shape);
    // Recorded sweeps alternate in direction, so each starts on what the last left in the cache.
    state.backward = captured && current.launches++ % 2 == 1;
    state.totals =
        shape->host_bytes > 0 ? reinterpret_cast<double*>(gpu.staging.address) : shape->totals;
    state.arrivals = reinterpret_cast<unsigned*>(gpu.scratch.address + Gpu::scratch_bytes);
  }
  Plan plan = plan_launch(gpu, shader, state);
  VkPipeline pipeline = gpu.pipelines.find(shader, plan.variant);
  const std::int64_t needed = state.resume ? 1 : (shape->items - 1) / plan.items_per_block + 1;
  // A sweep's blocks stride over its rows, however few they are.
  const std::int64_t most = shader.shape.persistent != 0 ? persistent_blocks(gpu)
                            : sweeps                     ? plan.most_blocks_at_once
                                                         : UINT32_MAX;
  arguments.blocks = std::clamp<std::int64_t>(needed, 1, most);

  for (std::int64_t first = 0; first < arguments.blocks; first += plan.most_blocks_at_once) {
    Recording& recording = recording_for(gpu);
    const Recording::Room room = recording.room(shader::kernel_offset + shader.shape.kernel_bytes);
    arguments.first_block = first;
    std::memcpy(room.mapped, &arguments, sizeof arguments);
    std::memcpy(room.mapped + shader::kernel_offset, bytes, shader.shape.kernel_bytes);
    recording.dispatch(pipeline, room,
                       std::min(arguments.blocks - first, plan.most_blocks_at_once));
    if (!captured) gpu.queue.added(needed * plan.variant[Constant::threads]);
  }
  if (shape->host_bytes == 0) return;
  finish(gpu);
  std::memcpy(shape->totals, gpu.staging.mapped, shape->host_bytes);
}

void begin_capture(Gpu& gpu, const int* running) {
  if (capture().gpu != nullptr) throw Failure("a recording is open already");
  std::unique_ptr<Recording> recording = gpu.queue.spare();
  recording->begin(true);
  capture() = {&gpu, recording.release(), running};
}

void end_capture(int device, void** graph) {
  // Before anything that may fail, as on a lost device.
  const Capture ended = std::exchange(capture(), {});
  *graph = nullptr;
  on_device(device, [&](Gpu& gpu) {
    std::unique_ptr<Recording> recording(ended.recording);
    recording->end();
    if (ended.spoiled) return gpu.queue.recycle(std::move(recording));
    // The queue keeps it too, while it runs.
    const auto recycle = [&gpu](Recording* old) {
      gpu.queue.recycle(std::unique_ptr<Recording>(old));
    };
    *graph = new std::shared_ptr<Recording>(recording.release(), recycle);
  });
}

void replay(Gpu& gpu, void* graph) {
  require_uncaptured(gpu);
  gpu.queue.submit(*static_cast<std::shared_ptr<Recording>*>(graph));
}

void free_graph(Gpu& /*gpu*/, void* graph) {
  delete static_cast<std::shared_ptr<Recording>*>(graph);
}

}  // namespace sparsa::vulkan
