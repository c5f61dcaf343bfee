#include "device/loop.hpp"

#include <utility>

#include "core/poll.hpp"
#include "device/backend.hpp"
#include "device/buffer.hpp"
#include "device/context.hpp"
#include "device/handle.hpp"

namespace sparsa::detail {

Loop::Loop(Device device, const int* running, std::function<void()> iteration, int stride)
    : device_(device), running_(running), iteration_(std::move(iteration)), stride_(stride) {}

void Loop::run(int count, bool capturable) {
  const bool captured = capturable && !device_.is_cpu();
  // A graph holds the addresses of the scratch of its CUDA context and its execution context.
  const bool moved = std::exchange(context_, context_number(device_)) != context_number(device_);
  if (graph_ && (moved || !captured || !is_in_reach(graph_))) graph_.reset();
  // Graph capture fails if another thread synchronises the device, as freeing a handle of NVIDIA's
  // libraries does. That is rare, and only a graph gives the same bits each time, so retry.
  constexpr int tries = 3;
  for (int i = 0; i < tries && captured && !graph_; ++i) capture();
  if (!graph_) {
    for (int i = 0; i < count && fetch(running_, device_) != 0; ++i) iteration_();
    return;
  }
  for (int i = 0; i < count; i += stride_) {
    poll();
    check_backend(backend().replay(device_.index(), graph_.get()));
  }
}

void Loop::capture() {
  const int index = device_.index();
  // A poll may run the caller's code, whose launches must not be captured.
  const Uninterrupted whole;
  void* graph = nullptr;
  check_backend(backend().begin_capture(index, running_));
  try {
    for (int i = 0; i < stride_; ++i) iteration_();
  } catch (...) {
    if (backend().end_capture(index, &graph) != SPARSA_BACKEND_OK) throw;
    if (graph == nullptr) return;
    backend().free_graph(index, graph);
    throw;
  }
  check_backend(backend().end_capture(index, &graph));
  if (graph != nullptr) graph_ = owned(graph, device_, backend().free_graph);
}

}  // namespace sparsa::detail
