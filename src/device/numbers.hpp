// One number for each device, as the C and Python interfaces pass them and tables are indexed.
#pragma once

#include <sparsa/device.hpp>

namespace sparsa::detail {

/// The most GPUs that a layer lists. CUDA's keep their own numbers, and Vulkan's follow.
inline constexpr int gpus_in_layer = 64;
inline constexpr int most_gpus = 2 * gpus_in_layer;

/// -1 for the CPU.
constexpr int number_of(Device device) {
  return device.index() + (device.backend() == Backend::vulkan ? gpus_in_layer : 0);
}

inline Device device_numbered(int number) {
  if (number < 0) return Device::cpu();
  const bool vulkan = number >= gpus_in_layer && number < most_gpus;
  return vulkan ? Device::vulkan(number - gpus_in_layer) : Device::cuda(number);
}

}  // namespace sparsa::detail
