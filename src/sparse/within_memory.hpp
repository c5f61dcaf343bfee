// A MemoryError that names the result that did not fit.
#pragma once

#include "core/message.hpp"
#include "device/capacity.hpp"

namespace sparsa::detail {

/// Returns make(), which builds the matrix that `what` names and holds `entry_bytes` for each entry
/// at its peak. A size past the whole memory is refused first: a host that overcommits would grant
/// each array, and end the process that fills them.
template <class Make>
auto within_memory(const char* what, Device device, Index entries, Index entry_bytes,
                   const Make& make) {
  try {
    if (entries > total_memory(device) / entry_bytes) {
      fail<MemoryError>("each needs ", entry_bytes, " bytes, and there are ", total_memory(device));
    }
    return make();
  } catch (const MemoryError& error) {
    fail<MemoryError>(what, ", with ", entries, " entries, is too large for the memory of ",
                      device.name(), ": ", error.what());
  }
}

}  // namespace sparsa::detail
