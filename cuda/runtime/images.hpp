// Whether a device can run the code that this layer was built with.
#pragma once

#include <cuda_runtime_api.h>

namespace sparsa::cuda {

/// Throws, with the reason, if the kernels cannot be loaded. It leaves no context on the device.
void require_kernels(int device, const cudaDeviceProp& properties);

}  // namespace sparsa::cuda
