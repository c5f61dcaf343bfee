// The clock behind a report's times.
#pragma once

#include <chrono>
#include <sparsa/device.hpp>

namespace sparsa::detail {

class Stopwatch {
 public:
  /// Includes the work that is still queued.
  double seconds(Device device) const {
    device.synchronize();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace sparsa::detail
