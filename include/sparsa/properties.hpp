// What a device is.
#pragma once

#include <sparsa/device.hpp>
#include <string>

namespace sparsa {

struct DeviceProperties {
  /// Such as "NVIDIA H100 80GB HBM3".
  std::string model;
  /// All its bytes.
  Index memory = 0;
  /// A GPU's multiprocessors (32 if Vulkan does not say), or the threads that the library uses on
  /// the CPU.
  int processors = 0;
  /// 90 for 9.0; 0 without CUDA.
  int compute_capability = 0;
};

SPARSA_API DeviceProperties device_properties(Device device);

}  // namespace sparsa
