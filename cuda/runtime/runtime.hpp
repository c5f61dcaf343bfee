// The CUDA runtime as the rest of this layer uses it. Failures are exceptions up to the table.
//
// By default all work on a device goes to its legacy default stream. With one order for everything,
// memory can be freed, and scratch shared, without tracking who used it. streams.hpp keeps that
// true for the streams that callers make, and execution.hpp has the way to leave that order.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "run/failure.hpp"
#include "run/shape.hpp"
#include "sparsa_backend.h"

namespace sparsa::cuda {

using gpu::Failure;

inline constexpr int max_devices = 64;

void check(cudaError_t error, const char* doing);
int attribute(cudaDeviceAttr which, int device);

/// What the work on one stream shares. It is never freed, since that would wait for the device.
struct Scratch {
  static constexpr std::size_t bytes = (gpu::partial_doubles + 1) * sizeof(double);

  static std::unique_ptr<Scratch> make(cudaStream_t stream);
  /// All but the mailbox, in memory of that size.
  void place(void* memory, cudaStream_t stream);

  /// Where the blocks of a reduction leave their totals, and count themselves.
  double* partials = nullptr;
  unsigned* arrivals = nullptr;
  /// Pinned host memory that a reduction writes its totals to, and the right to use it.
  double* mailbox = nullptr;
  mutable std::mutex mailbox_mutex;
  /// The vendors' handles, each made on first use under that library's lock.
  mutable void* cublas = nullptr;
  mutable void* cusparse = nullptr;
};

/// What the layer keeps for a context of CUDA's, made on first use and never destroyed. What it
/// points to ends with that context, which is then never met again.
struct Context {
  int device = 0;
  int multiprocessors = 0;
  /// Counts from 1.
  std::uint32_t number = 0;
  /// Null where the driver has no pools. It is the device's, and outlives any context.
  cudaMemPool_t pool = nullptr;
  /// For the default stream.
  std::unique_ptr<Scratch> scratch;
  /// Orders the layer's stream against a caller's.
  cudaEvent_t ordering = nullptr;
  mutable std::mutex ordering_mutex;
};

/// Gives the thread a context on a device for a call, and then the caller's again, or none.
class OnDevice {
 public:
  explicit OnDevice(int device);
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice();
  /// The driver's name for the context, which no other ever has.
  std::uint64_t context_id() const { return context_id_; }
  const Context& context() const;

 private:
  bool identify_context();
  void enter();

  int device_;
  unsigned long long context_id_ = 0;
  CUcontext previous_ = nullptr;
  /// Null if there is nothing to restore.
  CUresult (*restore_)(CUcontext) = nullptr;
};

/// The calling thread's capture of an iteration, if `stream` is not the default one.
struct Capture {
  cudaStream_t stream = cudaStreamLegacy;
  const int* running = nullptr;
  int launches = 0;
  bool active() const { return stream != cudaStreamLegacy; }
};
Capture& capture();

void device_count(int* count);
void current_device(int* device);
void describe(int device, sparsa_gpu_facts* facts);
void context_id(int device, std::uint64_t* id);
void synchronize(int device);

void begin_capture(int device, const int* running);
void end_capture(int device, void** made);
void replay(int device, void* graph);
void free_graph(int device, void* graph);

}  // namespace sparsa::cuda
