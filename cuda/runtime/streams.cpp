#include "runtime/streams.hpp"

#include <array>
#include <atomic>

#include "runtime/execution.hpp"

namespace sparsa::cuda {
namespace {

std::array<std::atomic<int>, max_devices> live_streams{};

cudaEvent_t as_event(void* event) { return static_cast<cudaEvent_t>(event); }

void report_progress(cudaError_t state, int* done) {
  *done = state == cudaSuccess ? 1 : 0;
  if (state != cudaErrorNotReady) check(state, "waiting for the device");
}

/// Whether freeing it waits for this device, as far as it is ours.
bool is_pinned_for(int device, const void* memory) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, memory), "examining host memory");
  return attributes.type == cudaMemoryTypeHost && attributes.device == device;
}

}  // namespace

void join_streams(int device) {
  if (live_streams.at(device) == 0 || execution_on(device) != nullptr) return;
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  const cudaError_t error = cudaEventRecord(event, cudaStreamLegacy);
  cudaEventDestroy(event);
  check(error, "joining streams");
}

cudaStream_t stream_or_own(int device, void* given) {
  return given != nullptr ? static_cast<cudaStream_t>(given) : stream(device);
}

void create_stream(int device, void** stream) {
  const OnDevice on(device);
  cudaStream_t created = nullptr;
  check(cudaStreamCreateWithFlags(&created, cudaStreamDefault), "creating a stream");
  ++live_streams.at(device);
  *stream = created;
}

void free_stream(int device, void* stream) {
  const OnDevice on(device);
  // Work that is queued on the stream continues after it is destroyed.
  join_streams(device);
  --live_streams.at(device);
  check(cudaStreamDestroy(stream_or_own(device, stream)), "freeing a stream");
}

void poll_stream(int device, void* stream, int wait, int* done) {
  const OnDevice on(device);
  if (stream == nullptr) require_uncaptured(device);
  report_progress(
      (wait != 0 ? cudaStreamSynchronize : cudaStreamQuery)(stream_or_own(device, stream)), done);
}

void copy_on_stream(int device, void* stream, void* to, const void* from, std::int64_t bytes,
                    const void* host) {
  const OnDevice on(device);
  const bool wait = host != nullptr && !is_pinned_for(device, host);
  if (wait) require_uncaptured(device);
  queue_on(device, stream, [&](cudaStream_t queue) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, queue), "copying");
  });
  if (wait) check(cudaStreamSynchronize(stream_or_own(device, stream)), "copying");
}

void record_event(int device, void* stream, void** event) {
  const OnDevice on(device);
  cudaEvent_t created = nullptr;
  check(cudaEventCreate(&created), "creating an event");
  const cudaError_t error = cudaEventRecord(created, stream_or_own(device, stream));
  if (error != cudaSuccess) cudaEventDestroy(created);
  check(error, "recording an event");
  *event = created;
}

void free_event(int device, void* event) {
  const OnDevice on(device);
  check(cudaEventDestroy(as_event(event)), "freeing an event");
}

void poll_event(int device, void* event, int wait, int* done) {
  const OnDevice on(device);
  report_progress((wait != 0 ? cudaEventSynchronize : cudaEventQuery)(as_event(event)), done);
}

void wait_for_event(int device, void* stream, void* event) {
  const OnDevice on(device);
  check(cudaStreamWaitEvent(stream_or_own(device, stream), as_event(event)),
        "waiting for an event");
}

void time_events(int device, void* start, void* end, double* seconds) {
  const OnDevice on(device);
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, as_event(start), as_event(end)), "timing events");
  *seconds = 1e-3 * milliseconds;
}

}  // namespace sparsa::cuda
