// An open device. One lock covers all of it, since all its work runs in one order anyway.
#pragma once

#include <map>
#include <mutex>

#include "runtime/queue.hpp"

namespace sparsa::vulkan {

/// Destroyed after all that was made with it.
struct LogicalDevice {
  explicit LogicalDevice(const Adapter& adapter) : handle(create_device(adapter)) {}
  LogicalDevice(const LogicalDevice&) = delete;
  LogicalDevice& operator=(const LogicalDevice&) = delete;
  ~LogicalDevice() { vk().DestroyDevice(handle, nullptr); }
  VkDevice handle;
};

struct Gpu {
  /// For a reduction's totals, or for teams whose scratch does not fit in shared memory.
  static constexpr VkDeviceSize scratch_bytes = 24 << 20;
  /// Copies with the host's ordinary memory go through this much, which also receives totals.
  static constexpr VkDeviceSize staging_bytes = 8 << 20;

  explicit Gpu(int index);

  std::string name;
  const Adapter& adapter;
  LogicalDevice device{adapter};
  Allocator allocator{adapter, device.handle};
  Pool pool{allocator};
  Pipelines pipelines{adapter, device.handle};
  /// The scratch, and after it the counter of a reduction's blocks.
  Buffer scratch{allocator, Place::device, scratch_bytes + 16};
  Buffer staging{allocator, Place::host, staging_bytes};
  /// By the host's address.
  std::map<const char*, std::unique_ptr<Buffer>> pinned;
  Queue queue{adapter, allocator, pipelines};
  /// Whether fma and division round only once here.
  bool fuses = true;
  bool divides = true;
};

/// A recording that the calling thread has open, in place of the queue's.
struct Capture {
  Gpu* gpu = nullptr;
  Recording* recording = nullptr;
  const int* running = nullptr;
  int launches = 0;
  bool spoiled = false;
};
Capture& capture();

/// Where the calling thread's next work goes.
Recording& recording_for(Gpu& gpu);
/// Fails in a capture, which it spoils.
void require_uncaptured(const Gpu& gpu);
/// Waits for all work.
void finish(Gpu& gpu);

/// A device's place in the layer.
struct Slot {
  std::mutex mutex;
  std::unique_ptr<Gpu> gpu;
  /// Why the device is of no more use, if so. What is on it then stays there.
  std::string lost;

  static Slot& of(int index);
  /// Opens it on first use.
  Gpu& opened(int index);
};

/// Calls work(gpu) under the device's lock.
template <class Work>
void on_device(int index, const Work& work) {
  Slot& slot = Slot::of(index);
  const std::lock_guard lock(slot.mutex);
  try {
    work(slot.opened(index));
  } catch (const DeviceLost& lost) {
    slot.lost = lost.what();
    throw;
  }
}

}  // namespace sparsa::vulkan
