// The one order of a device's work. Launches gather in a recording, which is submitted when it is
// long enough or somebody waits.
#pragma once

#include "runtime/recording.hpp"

namespace sparsa::vulkan {

class Queue {
 public:
  Queue(const Adapter& adapter, const Allocator& allocator, const Pipelines& pipelines);

  /// An empty recording that is not begun; `recycle` takes back one that is not queued.
  std::unique_ptr<Recording> spare();
  void recycle(std::unique_ptr<Recording> recording);

  /// Where the next work goes.
  Recording& open();
  /// Says that about this many threads' work was recorded there.
  void added(std::int64_t threads);

  /// Submits what is recorded, and then `graph`. Returns the time, in submissions, at which all of
  /// it will have run.
  std::uint64_t submit(const std::shared_ptr<Recording>& graph = nullptr);
  bool has_reached(std::uint64_t time);
  void wait_until(std::uint64_t time);
  void finish() { wait_until(submit()); }

 private:
  struct Submission {
    std::uint64_t time;
    std::unique_ptr<Recording> own;
    std::shared_ptr<Recording> graph;
  };

  const Adapter& adapter_;
  const Allocator& allocator_;
  const Pipelines& pipelines_;
  VkQueue queue_ = VK_NULL_HANDLE;
  Owned<VkSemaphore, &Api::DestroySemaphore> clock_;
  std::uint64_t submitted_ = 0;
  std::vector<std::unique_ptr<Recording>> spare_;
  std::unique_ptr<Recording> open_;
  std::int64_t open_threads_ = 0;
  std::deque<Submission> running_;
};

}  // namespace sparsa::vulkan
