// The loader of the GPUs' back ends.
#pragma once

#include <sparsa_backend.h>

#include <sparsa/device.hpp>
#include <string>

namespace sparsa::detail {

struct GpuLayer {
  /// Null if the layer could not be loaded.
  const sparsa_backend* table = nullptr;
  int device_count = 0;
  /// Why that count is 0.
  std::string problem;
};

/// Loaded on first use. In a child forked after that, it throws if the layer has a device.
const GpuLayer& gpu_layer(Backend kind);

/// What `gpu_layer` would throw, or null.
const char* why_gpus_are_lost(Backend kind);

inline const sparsa_backend& backend(Device gpu) { return *gpu_layer(gpu.backend()).table; }

/// Its optional parts. Each throws DeviceError if the back end lacks it.
const sparsa_backend_executions& backend_executions(Device gpu);
const sparsa_backend_streams& backend_streams(Device gpu);
const sparsa_backend_modules& backend_modules(Device gpu);
const sparsa_backend_vendor& backend_vendor(Device gpu);

inline bool has_vendor(Device device) {
  return !device.is_cpu() && backend(device).vendor != nullptr;
}

/// Whether one call of a back end may involve both GPUs.
inline bool reach_each_other(Device a, Device b) {
  return a == b || (a.backend() == Backend::cuda && b.backend() == Backend::cuda);
}

/// For destructors, which must not throw: null where the GPU is out of reach after a fork.
const sparsa_backend* backend_if_usable(Device gpu) noexcept;

/// Turns a back end's status into MemoryError, ValueError or DeviceError.
void check_status(const sparsa_backend& table, int status);
inline void check_backend(Device gpu, int status) {
  if (status != SPARSA_BACKEND_OK) check_status(backend(gpu), status);
}

}  // namespace sparsa::detail
