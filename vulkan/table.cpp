// The exported table. A device has one queue, so its streams and execution contexts are only names
// for that: their work is in order with all other work, which is more than they promise.
#include "runtime/events.hpp"
#include "runtime/launch.hpp"
#include "runtime/transfers.hpp"

namespace sparsa::vulkan {
namespace {

using gpu::guarded;

template <auto function, class... Arguments>
void call_on_device(int device, Arguments... arguments) {
  on_device(device, [&](Gpu& gpu) { function(gpu, arguments...); });
}

/// Turns f(Gpu&, ...) into the table's f(int device, ...).
template <auto function, class... Arguments>
int on_gpu(int device, Arguments... arguments) noexcept {
  return guarded<call_on_device<function, Arguments...>>(device, arguments...);
}

template <class... Arguments>
int nothing(Arguments... /*unused*/) noexcept {
  return SPARSA_BACKEND_OK;
}

void device_count(int* count) {
  *count = static_cast<int>(adapters().size());
  if (*count == 0) throw Failure("no Vulkan driver shows a GPU");
}

void current_device(int* device) { *device = 0; }

void describe(int device, sparsa_gpu_facts* facts) {
  const Adapter& adapter = adapters().at(device);
  *facts = adapter.facts;
  if (!adapter.problem.empty()) throw Failure(adapter.problem);
}

void context_id(Gpu& /*gpu*/, std::uint64_t* id) { *id = 1; }

void create_stream(Gpu& gpu, void** stream) { *stream = &gpu.queue; }

void poll_stream(Gpu& gpu, void* /*stream*/, int wait, int* done) {
  if (wait != 0) finish(gpu);
  *done = gpu.queue.has_reached(gpu.queue.submit()) ? 1 : 0;
}

void create_execution(Gpu& gpu, void* stream, void** execution, void** its_stream) {
  if (stream != nullptr && stream != &gpu.queue &&
      stream != reinterpret_cast<void*>(SPARSA_BACKEND_DEFAULT_STREAM)) {
    throw Failure("a stream of CUDA's cannot carry the work of " + gpu.name,
                  SPARSA_BACKEND_BAD_INPUT);
  }
  *execution = *its_stream = &gpu.queue;
}

void is_captured(int /*device*/, void* /*stream*/, int* captured) { *captured = 0; }

constexpr sparsa_backend_executions executions_part{
    .create_execution = on_gpu<create_execution>,
    .free_execution = nothing,
    .enter_execution = nothing,
    .leave_execution = nothing,
    .join_executions = nothing,
    .is_captured = guarded<is_captured>,
    .gate_launches = [](const int* running) { capture().running = running; },
};

constexpr sparsa_backend_streams streams_part{
    .create_stream = on_gpu<create_stream>,
    .free_stream = nothing,
    .poll_stream = on_gpu<poll_stream>,
    .record_event = on_gpu<record_event>,
    .free_event = on_gpu<free_event>,
    .poll_event = on_gpu<poll_event>,
    .wait_for_event = nothing,
    .time_events = on_gpu<time_events>,
};

constexpr sparsa_backend table{
    .version = SPARSA_BACKEND_VERSION,
    .last_error = gpu::last_error,
    .device_count = guarded<device_count>,
    .current_device = guarded<current_device>,
    .describe = guarded<describe>,
    .context_id = on_gpu<context_id>,
    .synchronize = on_gpu<finish>,
    .wait_for_stream = nothing,
    .signal_stream = nothing,
    .allocate = on_gpu<allocate>,
    .deallocate = on_gpu<deallocate>,
    .release_memory = on_gpu<release_memory>,
    .allocate_unpooled = on_gpu<allocate>,
    .free_unpooled = on_gpu<deallocate>,
    .copy = guarded<copy>,
    .fill = on_gpu<fill>,
    .copy_on_stream = on_gpu<copy_on_stream>,
    .allocate_pinned = on_gpu<allocate_pinned>,
    .free_pinned = on_gpu<free_pinned>,
    .find_kernel = find_kernel,
    .launch = on_gpu<launch>,
    .begin_capture = on_gpu<begin_capture>,
    .end_capture = guarded<end_capture>,
    .replay = on_gpu<replay>,
    .free_graph = on_gpu<free_graph>,
    .executions = &executions_part,
    .streams = &streams_part,
};

}  // namespace
}  // namespace sparsa::vulkan

const sparsa_backend* sparsa_backend_table() { return &sparsa::vulkan::table; }
