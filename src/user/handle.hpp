// Ownership of what a back end has made.
#pragma once

#include <memory>
#include <sparsa/device.hpp>

#include "device/backend.hpp"

namespace sparsa::detail {

/// A failure to free it is ignored: the process is then ending, or the GPU is lost for good.
inline std::shared_ptr<void> owned(void* handle, Device device,
                                   int (*sparsa_backend::*free)(int, void*)) {
  return {handle, [device, free](void* self) {
            if (const sparsa_backend* table = backend_if_usable()) {
              (table->*free)(device.index(), self);
            }
          }};
}

}  // namespace sparsa::detail
