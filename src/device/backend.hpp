// The loader of the GPU back end.
#pragma once

#include <sparsa_backend.h>

#include <string>

namespace sparsa::detail {

struct GpuLayer {
  /// Null if the layer could not be loaded.
  const sparsa_backend* table = nullptr;
  int device_count = 0;
  /// Why that count is 0.
  std::string problem;
};

/// Loaded on first use. In a child forked after that, it throws if there is a GPU.
const GpuLayer& gpu_layer();

/// What `gpu_layer` would throw, or null.
const char* why_gpus_are_lost();

/// For a device that is known to exist.
inline const sparsa_backend& backend() { return *gpu_layer().table; }

/// Its optional parts. Each throws DeviceError if the back end lacks it.
const sparsa_backend_executions& backend_executions();
const sparsa_backend_streams& backend_streams();
const sparsa_backend_modules& backend_modules();
const sparsa_backend_vendor& backend_vendor();

/// For destructors, which must not throw: null where the GPU is out of reach after a fork.
const sparsa_backend* backend_if_usable() noexcept;

/// Turns a back end's status into MemoryError, ValueError or DeviceError.
void check_backend(int status);

}  // namespace sparsa::detail
