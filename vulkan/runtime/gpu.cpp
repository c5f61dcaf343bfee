#include "runtime/gpu.hpp"

#include <unistd.h>

#include <bit>
#include <cstdlib>

#include "kernels/probe.hpp"
#include "runtime/launch.hpp"
#include "runtime/transfers.hpp"

namespace sparsa::vulkan {
namespace {

/// Vulkan does not promise a fused fma, exact quotients or subnormal numbers, so the device is
/// tried. lavapipe, which serves for tests, never has the latter; but older ones also end all loops
/// after 65,535 turns.
void probe(Gpu& gpu) {
  const bool software = gpu.adapter.is_lavapipe;
  const int times = software ? 1 << 17 : 2;
  auto& numbers = *reinterpret_cast<Probe::Numbers*>(gpu.staging.mapped);
  numbers = {1 + 0x1p-30, 1 - 0x1p-30, -1, {49, 1e308}, {49, 1e308}, software ? 1 : 0x1p-1060,
             0,           times};
  map(gpu, 1, Probe{reinterpret_cast<Probe::Numbers*>(gpu.staging.address)});
  finish(gpu);
  gpu.fuses = numbers.a == -0x1p-60;
  // The mended division is lavapipe's too, so that the tests run it.
  gpu.divides = numbers.x[0] == 1 && numbers.x[1] == 1 && !(software && gpu.fuses);
  // By their bits, since the host's own thread may take subnormal numbers for 0.
  if (std::bit_cast<std::uint64_t>(numbers.sum) ==
      std::bit_cast<std::uint64_t>(software ? 0x1p17 : 0x1p-1059))
    return;
  throw Failure("the driver of " + gpu.name + " " +
                (software ? "cuts long loops short" : "takes subnormal doubles for 0"));
}

/// A driver's threads must not be at work while its library ends.
void close_devices() {
  for (std::size_t index = 0; index < max_devices; ++index) {
    Slot& slot = Slot::of(static_cast<int>(index));
    const std::lock_guard lock(slot.mutex);
    try {
      if (slot.gpu && slot.lost.empty()) slot.gpu->queue.finish();
    } catch (const Failure&) {  // NOLINT(bugprone-empty-catch)
    }
    slot.lost = "the process is ending";
  }
}

/// This runs at exit before what the driver registered. In a forked child, NVIDIA's handler waits
/// for threads that are not there, and crashes; so such a child ends here, with its own status.
void prepare_exit(const Adapter& adapter) {
  static const pid_t opener = getpid();
  constexpr std::uint32_t nvidia = 0x10de;
  on_exit(
      [](int status, void* of) {
        if (getpid() == opener) return close_devices();
        if (static_cast<const Adapter*>(of)->properties.vendorID != nvidia) return;
        std::fflush(nullptr);
        _exit(status);
      },
      const_cast<Adapter*>(&adapter));
}

}  // namespace

Gpu::Gpu(int index) : name("vulkan:" + std::to_string(index)), adapter(adapters().at(index)) {}

Slot& Slot::of(int index) {
  static auto* const slots = new std::array<Slot, max_devices>;
  return slots->at(index);
}

Gpu& Slot::opened(int index) {
  if (!lost.empty()) throw Failure(lost);
  if (gpu) return *gpu;
  std::unique_ptr<Gpu> made;
  try {
    made = std::make_unique<Gpu>(index);
    fill(*made, reinterpret_cast<void*>(made->scratch.address + Gpu::scratch_bytes), 0, 16);
    probe(*made);
  } catch (const DeviceLost&) {
    gpu = std::move(made);
    throw;
  } catch (const Failure& failure) {
    if (failure.status != SPARSA_BACKEND_NO_MEMORY) lost = failure.what();
    throw;
  }
  prepare_exit(made->adapter);
  gpu = std::move(made);
  return *gpu;
}

Capture& capture() {
  thread_local Capture mine;
  return mine;
}

Recording& recording_for(Gpu& gpu) {
  return capture().gpu == &gpu ? *capture().recording : gpu.queue.open();
}

void require_uncaptured(const Gpu& gpu) {
  if (capture().gpu != &gpu) return;
  capture().spoiled = true;
  throw Failure("the host waited for " + gpu.name + " while recording");
}

void finish(Gpu& gpu) {
  require_uncaptured(gpu);
  gpu.queue.finish();
}

}  // namespace sparsa::vulkan
