// Large copies between a GPU and ordinary host memory. The driver moves such memory through a
// pinned buffer on one thread. Here all threads fill one pinned piece while the other travels.
#pragma once

#include <sparsa/device.hpp>

#include "device/backend.hpp"

namespace sparsa::detail {

/// Both copies follow the device's earlier work, and end before they return.
struct Staging {
  const sparsa_backend& gpu;
  int device;
  /// Two pieces.
  char* pinned;
  Index piece_bytes;

  void upload(void* to, const void* from, Index bytes) const;
  void download(void* to, const void* from, Index bytes) const;
};

/// Copies and returns true, unless the driver's own copy would do as well or nothing can be pinned.
bool copy_staged(void* to, Device to_device, const void* from, Device from_device, Index bytes);

}  // namespace sparsa::detail
