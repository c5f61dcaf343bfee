// Memory through which a GPU's messages reach another process.
#pragma once

#include <memory>
#include <sparsa/device.hpp>

namespace sparsa::detail {

/// It is pinned on the host, or on the GPU but outside the pool, whose memory CUDA's IPC refuses.
class Relay {
 public:
  /// What it held may be lost.
  void reserve(Device gpu, bool on_gpu, Index bytes);
  char* data() const { return static_cast<char*>(memory_.get()); }
  Device place() const { return place_; }

 private:
  std::shared_ptr<void> memory_;
  Device place_;
  Index bytes_ = 0;
};

}  // namespace sparsa::detail
