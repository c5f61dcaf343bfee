// How many GPUs and how much memory there may be.
#pragma once

#include <sparsa/device.hpp>

namespace sparsa::detail {

/// The most GPUs that the CUDA layer lists.
constexpr int most_gpus = 64;

/// Whether a buffer was ever on a GPU. It does not start CUDA.
bool any_gpu_was_used();

/// In bytes, used or not; on the host, with swap.
Index total_memory(Device device);

}  // namespace sparsa::detail
