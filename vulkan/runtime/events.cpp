#include "runtime/events.hpp"

namespace sparsa::vulkan {
namespace {

using Stamp = Owned<VkQueryPool, &Api::DestroyQueryPool>;

struct Event {
  /// Null if the queue has no clock.
  std::shared_ptr<Stamp> stamp;
  std::uint64_t time = 0;
};

std::uint64_t ticks_at(const Gpu& gpu, const void* event) {
  const std::shared_ptr<Stamp>& stamp = static_cast<const Event*>(event)->stamp;
  if (!stamp) throw Failure(gpu.name + " has no clock with which to time events");
  std::uint64_t ticks = 0;
  check(vk().GetQueryPoolResults(gpu.device.handle, *stamp, 0, 1, sizeof ticks, &ticks,
                                 sizeof ticks, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
        "timing events");
  return ticks;
}

}  // namespace

void record_event(Gpu& gpu, void* /*stream*/, void** event) {
  require_uncaptured(gpu);
  auto made = std::make_unique<Event>();
  if (gpu.adapter.timestamp_bits > 0) {
    made->stamp = std::make_shared<Stamp>(gpu.device.handle);
    const VkQueryPoolCreateInfo one{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                    .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                    .queryCount = 1};
    check(vk().CreateQueryPool(gpu.device.handle, &one, nullptr, made->stamp->place()),
          "creating an event");
    Recording& recording = gpu.queue.open();
    recording.kept.push_back(made->stamp);
    vk().CmdResetQueryPool(recording.commands, *made->stamp, 0, 1);
    vk().CmdWriteTimestamp(recording.commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, *made->stamp,
                           0);
  }
  made->time = gpu.queue.submit();
  *event = made.release();
}

void free_event(Gpu& /*gpu*/, void* event) { delete static_cast<Event*>(event); }

void poll_event(Gpu& gpu, void* event, int wait, int* done) {
  const std::uint64_t time = static_cast<const Event*>(event)->time;
  if (wait != 0) gpu.queue.wait_until(time);
  *done = gpu.queue.has_reached(time) ? 1 : 0;
}

void time_events(Gpu& gpu, void* start, void* end, double* seconds) {
  const std::uint64_t ticks = ticks_at(gpu, end) - ticks_at(gpu, start);
  // The clock may have fewer than 64 bits, and `end` may be the earlier.
  const unsigned unused = 64 - gpu.adapter.timestamp_bits;
  const std::int64_t elapsed = static_cast<std::int64_t>(ticks << unused) >> unused;
  *seconds = 1e-9 * gpu.adapter.properties.limits.timestampPeriod * static_cast<double>(elapsed);
}

}  // namespace sparsa::vulkan
