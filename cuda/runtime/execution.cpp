#include "runtime/execution.hpp"

#include <atomic>
#include <map>
#include <utility>
#include <vector>

#include "runtime/streams.hpp"

namespace sparsa::cuda {
namespace {

thread_local Execution* innermost = nullptr;

struct HeldByGraphs {
  std::uint64_t context_id = 0;
  int graphs = 0;
  /// Whether its owner has freed it.
  bool left = false;
};

struct Shared {
  std::mutex mutex;
  std::vector<Execution*> open;
  /// By CUDA context: that of execution contexts which have ended.
  std::multimap<std::uint64_t, std::unique_ptr<Scratch>> spare;
  /// CUDA's own thread takes this one, so no call to CUDA is made under it.
  std::mutex held_mutex;
  std::map<void*, HeldByGraphs> held;
  std::atomic<bool> any_held = false;
  std::atomic<bool> any_due = false;
};

Shared& shared() {
  static auto* const all = new Shared;
  return *all;
}

cudaStream_t or_default(void* given) {
  return given != nullptr ? static_cast<cudaStream_t>(given) : cudaStreamLegacy;
}

bool is_capturing(cudaStream_t stream) {
  if (stream == cudaStreamLegacy) return false;
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(stream, &status), "examining the caller's stream");
  return status != cudaStreamCaptureStatusNone;
}

/// One event for each context is enough, since a wait refers to the event's state when it was
/// queued.
void order_streams(const Context& context, cudaStream_t earlier, cudaStream_t later) {
  if (earlier == later) return;
  const std::lock_guard lock(context.ordering_mutex);
  check(cudaEventRecord(context.ordering, earlier), "ordering two streams");
  check(cudaStreamWaitEvent(later, context.ordering), "ordering two streams");
}

void order_with_callers(int device, cudaStream_t earlier, cudaStream_t later) {
  if (earlier == later) return;
  const OnDevice on(device);
  if (is_capturing(earlier) || is_capturing(later)) {
    throw Failure(
        "a stream is being captured, and work on another cannot be recorded in a CUDA graph with "
        "it; keep all arrays on that stream, in C and C++ work in a context on it, and use no "
        "operator of your own");
  }
  order_streams(on.context(), earlier, later);
}

void CUDART_CB note_graph_ended(void* memory) {
  const std::lock_guard lock(shared().held_mutex);
  --shared().held.at(memory).graphs;
  shared().any_due = true;
}

void give_to_graph(const OnDevice& on, int device, void* memory) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  cudaGraph_t graph = nullptr;
  check(cudaStreamGetCaptureInfo(base_stream(device), &status, nullptr, &graph),
        "examining the caller's capture");
  const bool sound = status == cudaStreamCaptureStatusActive;
  {
    const std::lock_guard lock(shared().held_mutex);
    HeldByGraphs& held = shared().held[memory];
    held.context_id = on.context_id();
    held.graphs += sound ? 1 : 0;
    shared().any_held = true;
  }
  if (!sound) return;
  cudaUserObject_t object = nullptr;
  check(cudaUserObjectCreate(&object, memory, note_graph_ended, 1, cudaUserObjectNoDestructorSync),
        "giving memory to a graph");
  check(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove),
        "giving memory to a graph");
}

const Scratch& scratch_of_graph(const OnDevice& on, int device) {
  thread_local unsigned long long owner = 0;
  thread_local cudaStream_t owners_stream = nullptr;
  thread_local Scratch scratch;
  cudaStream_t queue = base_stream(device);
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  unsigned long long id = 0;
  check(cudaStreamGetCaptureInfo(queue, &status, &id), "examining the caller's capture");
  if (id == owner && queue == owners_stream) return scratch;
  void* memory = allocate_for_graph(on, device, Scratch::bytes);
  leave_to_graphs(on, device, memory);
  scratch.place(memory, queue);
  owner = id;
  owners_stream = queue;
  return scratch;
}

}  // namespace

Execution* execution_on(int device) {
  Execution* found = innermost;
  while (found != nullptr && found->device != device) found = found->outer;
  return found;
}

cudaStream_t base_stream(int device) {
  const Execution* execution = execution_on(device);
  return execution != nullptr ? execution->stream : cudaStreamLegacy;
}

bool caller_captures(int device) { return is_capturing(base_stream(device)); }

void require_uncaptured(int device) {
  if (!caller_captures(device)) return;
  throw Failure(
      "this call waits for the GPU, so it cannot be recorded in a CUDA graph; make it once before "
      "the capture, with arrays of the same shape on the GPU");
}

const Scratch& scratch_for(const OnDevice& on, int device) {
  Execution* const execution = execution_on(device);
  if (execution == nullptr) return *on.context().scratch;
  if (!capture().active() && caller_captures(device)) return scratch_of_graph(on, device);
  if (execution->scratch) return *execution->scratch;
  {
    const std::lock_guard lock(shared().mutex);
    if (auto spare = shared().spare.extract(on.context_id())) {
      execution->scratch = std::move(spare.mapped());
    }
  }
  if (execution->scratch) {
    // Its last user has left, and the default stream is behind that.
    order_streams(on.context(), cudaStreamLegacy, execution->stream);
  } else {
    execution->scratch = Scratch::make(execution->stream);
  }
  return *execution->scratch;
}

const Scratch& vendor_scratch(const OnDevice& on, int device) {
  if (caller_captures(device))
    throw Failure(
        "cuBLAS's and cuSPARSE's calls cannot be recorded in a CUDA graph through sparsa");
  return scratch_for(on, device);
}

void* allocate_for_graph(const OnDevice& on, int device, std::size_t bytes) {
  const RelaxedCapture relaxed;
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocating memory for a graph");
  give_to_graph(on, device, memory);
  return memory;
}

bool leave_to_graphs(const OnDevice& on, int device, void* memory) {
  if (caller_captures(device)) give_to_graph(on, device, memory);
  if (!shared().any_held) return false;
  const std::lock_guard lock(shared().held_mutex);
  const auto found = shared().held.find(memory);
  if (found == shared().held.end()) return false;
  found->second.left = true;
  shared().any_due = true;
  return true;
}

void free_left_by_graphs(const OnDevice& on, int device) {
  if (!shared().any_due) return;
  std::vector<void*> ours;
  {
    const std::lock_guard lock(shared().held_mutex);
    shared().any_due = false;
    std::erase_if(shared().held, [&](const auto& entry) {
      const auto& [memory, held] = entry;
      if (held.graphs > 0 || !held.left) return false;
      if (held.context_id != on.context_id()) {
        shared().any_due = true;
        return false;
      }
      ours.push_back(memory);
      return true;
    });
    shared().any_held = !shared().held.empty();
  }
  if (!ours.empty()) join_executions(device);
  const RelaxedCapture relaxed;
  for (void* memory : ours) {
    check(on.context().pool != nullptr ? cudaFreeAsync(memory, base_stream(device))
                                       : cudaFree(memory),
          "freeing memory");
  }
}

void create_execution(int device, void* stream, void** execution, void** its_stream) {
  const OnDevice on(device);
  auto made = std::make_unique<Execution>();
  made->device = device;
  made->context_id = on.context_id();
  made->stream = static_cast<cudaStream_t>(stream);
  made->owns_stream = stream == nullptr;
  if (made->stream == cudaStreamPerThread) {
    throw Failure("a context cannot be on the per-thread default stream", SPARSA_BACKEND_BAD_INPUT);
  }
  if (made->owns_stream) {
    check(cudaStreamCreateWithFlags(&made->stream, cudaStreamNonBlocking), "creating a stream");
  }
  *its_stream = made->stream;
  *execution = made.release();
}

void free_execution(int device, void* execution) {
  const OnDevice on(device);
  const std::unique_ptr<Execution> ended(static_cast<Execution*>(execution));
  if (ended->scratch) {
    const std::lock_guard lock(shared().mutex);
    shared().spare.emplace(ended->context_id, std::move(ended->scratch));
  }
  if (ended->owns_stream) check(cudaStreamDestroy(ended->stream), "freeing a stream");
}

void enter_execution(void* given) {
  auto* const execution = static_cast<Execution*>(given);
  const OnDevice on(execution->device);
  if (!is_capturing(execution->stream)) {
    order_with_callers(execution->device, base_stream(execution->device), execution->stream);
  }
  const std::lock_guard lock(shared().mutex);
  shared().open.push_back(execution);
  execution->outer = std::exchange(innermost, execution);
}

void leave_execution(void* given) {
  auto* const execution = static_cast<Execution*>(given);
  innermost = execution->outer;
  // Under the lock, so that a join meets this work either here or on the default stream.
  const std::lock_guard lock(shared().mutex);
  std::erase(shared().open, execution);
  const OnDevice on(execution->device);
  if (is_capturing(execution->stream)) return;
  order_streams(on.context(), execution->stream, cudaStreamLegacy);
  if (cudaStream_t next = base_stream(execution->device); next != cudaStreamLegacy) {
    order_with_callers(execution->device, execution->stream, next);
  }
}

void join_executions(int device) {
  const OnDevice on(device);
  cudaStream_t own = base_stream(device);
  if (is_capturing(own)) return;
  const std::lock_guard lock(shared().mutex);
  order_streams(on.context(), cudaStreamLegacy, own);
  for (const Execution* other : shared().open) {
    if (other->context_id == on.context_id() && !is_capturing(other->stream)) {
      order_streams(on.context(), other->stream, own);
    }
  }
}

void is_captured(int device, void* stream, int* captured) {
  const OnDevice on(device);
  *captured = is_capturing(or_default(stream)) ? 1 : 0;
}

void gate_launches(const int* running) { capture().running = running; }

void wait_for_stream(int device, void* other) {
  cudaStream_t own = base_stream(device);
  if (or_default(other) == own) return;
  order_with_callers(device, or_default(other), own);
  const OnDevice on(device);
  join_streams(device);
}

void signal_stream(int device, void* other) {
  order_with_callers(device, base_stream(device), or_default(other));
}

}  // namespace sparsa::cuda
