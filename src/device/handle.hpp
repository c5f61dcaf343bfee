// Ownership of what a back end has made. It belongs to one context of a GPU, and ends with that.
#pragma once

#include <cstdint>
#include <memory>
#include <sparsa/device.hpp>

#include "device/backend.hpp"

namespace sparsa::detail {

/// Names the context in which the calling thread now works on a GPU. No name is used twice.
std::uint64_t context_of(Device device);

/// In another context it is not freed, since its own may have been reset and the handle reused.
/// A failure to free it is ignored: the process is then ending, or the GPU is lost for good.
std::shared_ptr<void> owned(void* handle, Device device, int (*free)(int, void*));

/// Whether a handle from `owned` belongs to the calling thread's current GPU context.
bool is_in_reach(const std::shared_ptr<void>& handle);

}  // namespace sparsa::detail
