// The CUDA runtime as the rest of this layer uses it. Failures are exceptions up to the table.
//
// All work on a device goes to its legacy default stream. With one order for everything, memory
// can be freed, and scratch shared, without tracking who used it. streams.hpp keeps that true for
// the streams that callers make.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstdint>
#include <mutex>
#include <stdexcept>
#include <string>

#include "sparsa_backend.h"

namespace sparsa::cuda {

struct Failure : std::runtime_error {
  explicit Failure(const std::string& message, int status = SPARSA_BACKEND_FAILED)
      : std::runtime_error(message), status(status) {}
  int status;
};

inline constexpr int max_devices = 64;

void check(cudaError_t error, const char* doing);
int attribute(cudaDeviceAttr which, int device);

/// What the layer keeps for a device, made on first use and never destroyed.
struct Context {
  static constexpr int max_reducing_blocks = 2048;
  static constexpr int max_totals = 8;
  int device = 0;
  int multiprocessors = 0;
  int compute_major = 0;
  /// Null where the driver has no pools.
  cudaMemPool_t pool = nullptr;
  /// Where the blocks of a reduction leave their totals, and count themselves.
  double* partials = nullptr;
  unsigned* arrivals = nullptr;
  /// Pinned host memory that a reduction writes its totals to, and the right to use it.
  double* mailbox = nullptr;
  mutable std::mutex mailbox_mutex;
};

/// Gives the thread a context on a device for a call, and then the caller's again, or none.
class OnDevice {
 public:
  explicit OnDevice(int device);
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice();
  const Context& context() const;

 private:
  int device_;
  CUcontext previous_ = nullptr;
  /// Null if there is nothing to restore.
  CUresult (*restore_)(CUcontext) = nullptr;
};

/// The calling thread's recording, if `stream` is not the default one.
struct Recorder {
  cudaStream_t stream = cudaStreamLegacy;
  const int* running = nullptr;
  int launches = 0;
  bool active() const { return stream != cudaStreamLegacy; }
};
Recorder& recorder();
inline cudaStream_t stream() { return recorder().stream; }

void device_count(int* count);
void current_device(int* device);
void describe(int device, sparsa_gpu_facts* facts);
void synchronize(int device);
void wait_for_stream(int device, void* other);
void signal_stream(int device, void* other);

void begin_recording(int device, const int* running);
void end_recording(int device, void** recording);
void replay(int device, void* recording);
void free_recording(int device, void* recording);

}  // namespace sparsa::cuda
