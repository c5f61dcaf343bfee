// The streams that callers make, and events. The streams are blocking ones, which CUDA itself
// orders against the legacy default stream.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace sparsa::cuda {

/// Orders the legacy stream and the callers' streams against each other. It is needed around steps
/// that CUDA does not order implicitly, such as a stream-ordered free. It costs nothing if there
/// are no such streams. The device must be current.
void join_streams(int device);

/// The layer's own stream for null.
cudaStream_t stream_or_own(void* given);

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
