#include "registry.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <string>
#include <unordered_map>

#include "runtime.hpp"

namespace sparsa::cuda {
namespace {

struct Kernel {
  KernelEntry entry{};
  /// For each device, the blocks that run at once; 0 until the kernel has been prepared there.
  mutable std::array<std::atomic<int>, 64> resident{};
};

std::unordered_map<std::string, Kernel>& kernels() {
  static auto* const table = new std::unordered_map<std::string, Kernel>;
  return *table;
}

int resident_blocks(const Kernel& kernel, const Context& context) {
  std::atomic<int>& known = kernel.resident.at(context.device);
  if (known == 0) {
    const KernelEntry& entry = kernel.entry;
    if (entry.shared_bytes > std::size_t{32} * 1024) {
      check(cudaFuncSetAttribute(entry.function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 static_cast<int>(entry.shared_bytes)),
            "reserving shared memory");
    }
    int each = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, entry.function, entry.threads,
                                                        entry.shared_bytes),
          "loading a kernel");
    // An odd number, so that no block keeps meeting the same phase of a pattern in the rows.
    known = (std::clamp(each * context.multiprocessors, 1, Context::max_reducing_blocks) - 1) | 1;
  }
  return known;
}

int bits_for(int count) { return static_cast<int>(std::bit_width(unsigned(count) - 1)); }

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
  Recorder& recording = recorder();

  LaunchState state{};
  state.items = shape->items;
  state.running = recording.running;
  std::int64_t items_per_block = entry.items_per_block;
  if (entry.kind == KernelKind::sweep) {
    state.columns = shape->columns;
    state.column_bits = bits_for(shape->columns);
    state.lane_bits = std::min(bits_for(shape->lanes), 5 - state.column_bits);
    state.resume = shape->resume != 0;
    // Recorded sweeps alternate in direction, so each starts on what the last left in the cache.
    state.backward = recording.active() && recording.launches++ % 2 == 1;
    state.totals = shape->host_bytes > 0 ? context.mailbox : shape->totals;
    state.partials = context.partials;
    state.arrivals = context.arrivals;
    items_per_block >>= state.column_bits + state.lane_bits;
  }
  const int resident = resident_blocks(kernel, context);
  const std::int64_t needed = state.resume ? 1 : (shape->items - 1) / items_per_block + 1;
  const std::int64_t most = entry.persistent ? resident : std::int64_t{1} << 30;

  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(std::clamp<std::int64_t>(needed, 1, most)));
  config.blockDim = dim3(entry.threads);
  config.dynamicSmemBytes = entry.shared_bytes;
  config.stream = recording.stream;
  // Lets the kernel be scheduled while the one before it drains; it waits before it reads anything.
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  config.attrs = &overlap;
  config.numAttrs = recording.active() && context.compute_major >= 9 ? 1 : 0;
  std::array<void*, 2> arguments{const_cast<void*>(bytes), &state};
  std::unique_lock mailbox(context.mailbox_mutex, std::defer_lock);
  if (shape->host_bytes > 0) mailbox.lock();
  check(cudaLaunchKernelExC(&config, entry.function, arguments.data()), "launching a kernel");
  if (!mailbox) return;
  synchronize(device);
  std::memcpy(shape->totals, context.mailbox, shape->host_bytes);
}

}  // namespace sparsa::cuda
