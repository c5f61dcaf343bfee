#include "device/loop.hpp"

#include <algorithm>
#include <utility>

#include "core/poll.hpp"
#include "device/backend.hpp"
#include "device/buffer.hpp"
#include "device/context.hpp"
#include "device/handle.hpp"

namespace sparsa::detail {

namespace {

/// The loop whose capture is open on this thread.
thread_local Loop* capturing = nullptr;

}  // namespace

void between_graphs(std::function<void()> work) {
  Loop* const loop = capturing;
  if (loop == nullptr) return work();
  loop->end_part(std::move(work));
  const Device device = loop->device_;
  check_backend(device, backend(device).begin_capture(device.index(), loop->running_));
  capturing = loop;
}

Loop::Loop(Device device, const int* running, std::function<void()> iteration, int stride)
    : device_(device), running_(running), iteration_(std::move(iteration)), stride_(stride) {}

void Loop::run(int count, bool capturable) {
  const bool captured = capturable && !device_.is_cpu();
  // A graph holds the addresses of the scratch of its CUDA context and its execution context.
  const bool moved = std::exchange(context_, context_number(device_)) != context_number(device_);
  if (!parts_.empty() && (moved || !captured || !is_in_reach(parts_.front().graph))) parts_.clear();
  // Graph capture fails if another thread synchronises the device, as freeing a handle of NVIDIA's
  // libraries does. That is rare, and only a graph gives the same bits each time, so retry.
  constexpr int tries = 3;
  for (int i = 0; i < tries && captured && parts_.empty(); ++i) capture();
  if (parts_.empty()) {
    for (int i = 0; i < count && fetch(running_, device_) != 0; ++i) iteration_();
    return;
  }
  for (int i = 0; i < count; i += stride_) {
    poll();
    // The flag does not stop the host's work.
    if (parts_.size() > 1 && fetch(running_, device_) == 0) return;
    for (const Part& part : parts_) {
      check_backend(device_, backend(device_).replay(device_.index(), part.graph.get()));
      if (part.then) part.then();
    }
  }
}

void Loop::end_part(std::function<void()> then) {
  capturing = nullptr;
  void* graph = nullptr;
  check_backend(device_, backend(device_).end_capture(device_.index(), &graph));
  parts_.push_back({graph != nullptr ? owned(graph, device_, backend(device_).free_graph) : nullptr,
                    std::move(then)});
}

void Loop::capture() {
  const int index = device_.index();
  // A poll may run the caller's code, whose launches must not be captured.
  const Uninterrupted whole;
  check_backend(device_, backend(device_).begin_capture(index, running_));
  capturing = this;
  try {
    for (int i = 0; i < stride_; ++i) iteration_();
    end_part({});
  } catch (...) {
    parts_.clear();
    void* graph = nullptr;
    if (std::exchange(capturing, nullptr) == nullptr ||
        backend(device_).end_capture(index, &graph) != SPARSA_BACKEND_OK)
      throw;
    if (graph == nullptr) return;
    backend(device_).free_graph(index, graph);
    throw;
  }
  if (std::ranges::any_of(parts_, [](const Part& part) { return !part.graph; })) parts_.clear();
}

}  // namespace sparsa::detail
