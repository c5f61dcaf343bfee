// How much memory there is.
#pragma once

#include <sparsa/device.hpp>

namespace sparsa::detail {

/// In bytes, used or not; on the host, with swap.
Index total_memory(Device device);

}  // namespace sparsa::detail
