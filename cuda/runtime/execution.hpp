// Execution contexts: a stream, with scratch and library handles of its own.
//
// A thread's work on a device goes to the context that it entered last, or else to the legacy
// default stream. Entering waits for what went before, and leaving makes what follows wait, so only
// contexts that are open at once run side by side.
#pragma once

#include <memory>

#include "runtime/runtime.hpp"

namespace sparsa::cuda {

struct Execution {
  int device = 0;
  /// Of the CUDA context that it belongs to.
  std::uint64_t context_id = 0;
  cudaStream_t stream = nullptr;
  bool owns_stream = false;
  /// Taken when first needed.
  std::unique_ptr<Scratch> scratch;
  /// While it is open: the one that its thread was in before.
  Execution* outer = nullptr;
};

/// The calling thread's; null if it is in none on this device.
Execution* execution_on(int device);
/// Its stream, or the default one. `stream` differs only while an iteration is being captured.
cudaStream_t base_stream(int device);
inline cudaStream_t stream(int device) {
  return capture().active() ? capture().stream : base_stream(device);
}

/// Whether the caller is capturing that stream as a graph.
bool caller_captures(int device);
/// Throws if it is, before CUDA could spoil the capture.
void require_uncaptured(int device);
/// For a launch. Each graph of the caller's has its own, since it may be replayed on any stream.
const Scratch& scratch_for(const OnDevice& on, int device);

/// While it lives, a capture does not forbid the thread to allocate or free.
class RelaxedCapture {
 public:
  RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// Memory that is allocated or freed during the caller's capture lasts as long as that graph.
void* allocate_for_graph(const OnDevice& on, int device, std::size_t bytes);
/// In place of freeing. False if no graph holds it, and it is to be freed at once.
bool leave_to_graphs(const OnDevice& on, int device, void* memory);
/// Frees what graphs that have since been destroyed were holding.
void free_left_by_graphs(const OnDevice& on, int device);

/// The scratch that has the vendors' handles for the calling thread's work. Throws while the caller
/// captures, since a graph could not keep their work space.
const Scratch& vendor_scratch(const OnDevice& on, int device);

void create_execution(int device, void* stream, void** execution, void** its_stream);
void free_execution(int device, void* execution);
void enter_execution(void* given);
void leave_execution(void* given);
void join_executions(int device);
void is_captured(int device, void* stream, int* captured);
void gate_launches(const int* running);
void wait_for_stream(int device, void* other);
void signal_stream(int device, void* other);

}  // namespace sparsa::cuda
