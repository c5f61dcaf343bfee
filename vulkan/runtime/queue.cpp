#include "runtime/queue.hpp"

#include <chrono>

namespace sparsa::vulkan {
namespace {

/// Each submission costs the GPU a pause. So one is made when it holds `enough` and the GPU is
/// about to run dry; and at the `most`, which stays far below the seconds that a watchdog allows
/// it.
struct Load {
  int dispatches;
  std::int64_t threads;
};
constexpr Load enough{16, 1 << 21};
constexpr Load most{128, 1 << 28};
/// This bounds the memory that queued work holds.
constexpr std::size_t most_running = 64;

}  // namespace

Queue::Queue(const Adapter& adapter, const Allocator& allocator, const Pipelines& pipelines)
    : adapter_(adapter), allocator_(allocator), pipelines_(pipelines), clock_(allocator.device) {
  spare_.reserve(most_running);
  vk().GetDeviceQueue(allocator.device, adapter.queue_family, 0, &queue_);
  const VkSemaphoreTypeCreateInfo timeline{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                           .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                   .pNext = &timeline};
  check(vk().CreateSemaphore(allocator.device, &info, nullptr, clock_.place()), "opening a device");
}

std::unique_ptr<Recording> Queue::spare() {
  if (spare_.empty() && !running_.empty()) has_reached(0);
  if (spare_.empty())
    return std::make_unique<Recording>(allocator_, pipelines_, adapter_.queue_family);
  std::unique_ptr<Recording> taken = std::move(spare_.back());
  spare_.pop_back();
  return taken;
}

void Queue::recycle(std::unique_ptr<Recording> recording) {
  recording->kept.clear();
  if (spare_.size() < most_running) spare_.push_back(std::move(recording));
}

Recording& Queue::open() {
  if (!open_) {
    std::unique_ptr<Recording> next = spare();
    next->begin(false);
    open_ = std::move(next);
    open_threads_ = 0;
  }
  return *open_;
}

void Queue::added(std::int64_t threads) {
  open_threads_ += threads;
  const auto holds = [&](Load load) {
    return open_->dispatches >= load.dispatches || open_threads_ >= load.threads;
  };
  if (holds(most) || (holds(enough) && (running_.size() < 2 || has_reached(submitted_ - 1))))
    submit();
}

std::uint64_t Queue::submit(const std::shared_ptr<Recording>& graph) {
  if (!open_ && !graph) return submitted_;
  if (running_.size() >= most_running) wait_until(running_.front().time);
  const std::uint64_t time = submitted_ + 1;
  const Submission& next = running_.emplace_back(Submission{time, std::move(open_), graph});
  try {
    VkCommandBuffer commands[2] = {};
    std::uint32_t count = 0;
    if (next.own) {
      next.own->end();
      commands[count++] = next.own->commands;
    }
    if (graph) commands[count++] = graph->commands;
    const VkTimelineSemaphoreSubmitInfo tick{
        .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
        .signalSemaphoreValueCount = 1,
        .pSignalSemaphoreValues = &time};
    const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .pNext = &tick,
                            .commandBufferCount = count,
                            .pCommandBuffers = commands,
                            .signalSemaphoreCount = 1,
                            .pSignalSemaphores = clock_.place()};
    check(vk().QueueSubmit(queue_, 1, &info, VK_NULL_HANDLE), "queueing work");
  } catch (const Failure& failure) {
    // Calls that have returned were promised this work, so no later result could be trusted.
    throw DeviceLost(std::string(failure.what()) + "; work that was queued is lost");
  }
  return submitted_ = time;
}

bool Queue::has_reached(std::uint64_t time) {
  std::uint64_t now = 0;
  check(vk().GetSemaphoreCounterValue(allocator_.device, clock_, &now), "waiting for the device");
  // Some drivers mark a lost device by a time that never comes.
  if (now > submitted_) check(VK_ERROR_DEVICE_LOST, "waiting for the device");
  for (; !running_.empty() && running_.front().time <= now; running_.pop_front()) {
    if (running_.front().own) recycle(std::move(running_.front().own));
  }
  return time <= now;
}

void Queue::wait_until(std::uint64_t time) {
  if (running_.empty()) return;
  // Waking from a sleep takes longer than most waits, but a software driver needs the core.
  using Clock = std::chrono::steady_clock;
  const auto patience = Clock::now() + std::chrono::milliseconds(adapter_.is_lavapipe ? 0 : 20);
  while (!has_reached(time)) {
    if (Clock::now() < patience) continue;
    const VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                   .semaphoreCount = 1,
                                   .pSemaphores = clock_.place(),
                                   .pValues = &time};
    check(vk().WaitSemaphores(allocator_.device, &info, UINT64_MAX), "waiting for the device");
  }
}

}  // namespace sparsa::vulkan
