// The streams that callers make, and events. The streams are blocking ones, which CUDA itself
// orders against the legacy default stream.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "runtime/execution.hpp"

namespace sparsa::cuda {

/// Orders the legacy stream and the callers' streams against each other. It is needed around steps
/// that CUDA does not order implicitly, such as a stream-ordered free. It costs nothing if there
/// are no such streams. The device must be current.
void join_streams(int device);

/// The layer's own stream for null.
cudaStream_t stream_or_own(int device, void* given);

/// Queues work on a caller's stream, or for null on the layer's. Only the default stream orders
/// itself against a caller's, so in an execution context this does it.
template <class Work>
void queue_on(int device, void* given, const Work& work) {
  const bool ordered = given != nullptr && execution_on(device) != nullptr;
  if (ordered) signal_stream(device, given);
  work(stream_or_own(device, given));
  if (ordered) wait_for_stream(device, given);
}

void create_stream(int device, void** stream);
void free_stream(int device, void* stream);
void poll_stream(int device, void* stream, int wait, int* done);
void copy_on_stream(int device, void* stream, void* to, const void* from, std::int64_t bytes,
                    const void* host);

void record_event(int device, void* stream, void** event);
void free_event(int device, void* event);
void poll_event(int device, void* event, int wait, int* done);
void wait_for_event(int device, void* stream, void* event);
void time_events(int device, void* start, void* end, double* seconds);

}  // namespace sparsa::cuda
