// How much memory there may be.
#pragma once

#include <sparsa/device.hpp>

namespace sparsa::detail {

/// Whether a buffer was ever on a GPU. It does not start one.
bool any_gpu_was_used();

/// In bytes, used or not; on the host, with swap.
Index total_memory(Device device);

}  // namespace sparsa::detail
