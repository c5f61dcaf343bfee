#include "runtime/registry.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <string>
#include <unordered_map>

#include "runtime/execution.hpp"
#include "runtime/runtime.hpp"

namespace sparsa::cuda {
namespace {

/// What is known of a kernel once it has been prepared in a context.
struct alignas(8) Prepared {
  /// That context's number, or 0.
  std::uint32_t context = 0;
  /// The blocks that run at once.
  std::uint16_t resident = 0;
  /// Whether the loaded code has the wait in `take_turn`. Code compiled for an older GPU lacks it,
  /// even when it runs on a newer one.
  std::uint16_t takes_turns = 0;
};
static_assert(std::atomic<Prepared>::is_always_lock_free);

struct Kernel {
  KernelEntry entry{};
  mutable std::array<std::array<std::atomic<Prepared>, max_devices>, gpu::instances> prepared{};
};

std::unordered_map<std::string, Kernel>& kernels() {
  static auto* const table = new std::unordered_map<std::string, Kernel>;
  return *table;
}

Prepared prepare(const Kernel& kernel, int instance, const Context& context) {
  std::atomic<Prepared>& slot = kernel.prepared.at(instance).at(context.device);
  if (const Prepared known = slot; known.context == context.number) return known;
  const KernelEntry& entry = kernel.entry;
  const void* function = entry.functions.at(instance);
  cudaFuncAttributes loaded{};
  check(cudaFuncGetAttributes(&loaded, function), "loading a kernel");
  if (entry.shared_bytes > std::size_t{32} * 1024) {
    check(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(entry.shared_bytes)),
          "reserving shared memory");
  }
  if (entry.shared_percent > 0) {
    check(cudaFuncSetAttribute(function, cudaFuncAttributePreferredSharedMemoryCarveout,
                               entry.shared_percent),
          "dividing the cache");
  }
  int each = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, function, entry.threads,
                                                      entry.shared_bytes),
        "loading a kernel");
  const int resident = gpu::persistent_blocks(each * context.multiprocessors);
  const Prepared made{context.number, static_cast<std::uint16_t>(resident),
                      loaded.ptxVersion >= 90};
  slot = made;
  return made;
}

}  // namespace

void add_kernel(const char* name, const KernelEntry& entry) { kernels()[name].entry = entry; }

const void* find_kernel(const char* name) {
  const auto found = kernels().find(name);
  return found == kernels().end() ? nullptr : &found->second;
}

void launch(int device, const void* handle, const void* bytes, const sparsa_launch* shape) {
  const OnDevice on(device);
  const Context& context = on.context();
  const Kernel& kernel = *static_cast<const Kernel*>(handle);
  const KernelEntry& entry = kernel.entry;
  Capture& current = capture();

  if (shape->host_bytes > 0) require_uncaptured(device);
  // Only reductions use scratch, and they are persistent.
  const Scratch& scratch = entry.persistent ? scratch_for(on, device) : *context.scratch;

  gpu::LaunchState state{};
  state.items = shape->items;
  state.running = current.running;
  std::int64_t items_per_block = entry.items_per_block;
  if (entry.kind == gpu::KernelKind::sweep) {
    gpu::lay_out_sweep(state, *shape);
    // Recorded sweeps alternate in direction, so each starts on what the last left in the cache.
    state.backward = current.active() && current.launches++ % 2 == 1;
    state.totals = shape->host_bytes > 0 ? scratch.mailbox : shape->totals;
    state.partials = scratch.partials;
    state.arrivals = scratch.arrivals;
    items_per_block >>= state.column_bits + state.lane_bits;
  }
  const int instance = gpu::instance_for(entry.one_column_lanes, state);
  const Prepared prepared = prepare(kernel, instance, context);
  const std::int64_t needed = state.resume ? 1 : (shape->items - 1) / items_per_block + 1;
  const std::int64_t most = entry.persistent ? prepared.resident : std::int64_t{1} << 30;

  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(std::clamp<std::int64_t>(needed, 1, most)));
  config.blockDim = dim3(entry.threads);
  config.dynamicSmemBytes = entry.shared_bytes;
  config.stream = stream(device);
  // Lets the kernel be scheduled while the one before it drains; it waits before it reads anything.
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  config.attrs = &overlap;
  config.numAttrs = current.active() && prepared.takes_turns != 0 ? 1 : 0;
  std::array<void*, 2> arguments{const_cast<void*>(bytes), &state};
  std::unique_lock mailbox(scratch.mailbox_mutex, std::defer_lock);
  if (shape->host_bytes > 0) mailbox.lock();
  check(cudaLaunchKernelExC(&config, entry.functions.at(instance), arguments.data()),
        "launching a kernel");
  if (!mailbox) return;
  synchronize(device);
  std::memcpy(shape->totals, scratch.mailbox, shape->host_bytes);
}

}  // namespace sparsa::cuda
