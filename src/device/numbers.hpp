// One number for each device, as the C and Python interfaces pass them and tables are indexed.
#pragma once

#include <sparsa/device.hpp>

namespace sparsa::detail {

/// The most GPUs that a layer lists. CUDA's keep their own numbers, and Vulkan's follow.
inline constexpr int gpus_in_layer = 64;
inline constexpr int most_gpus = 2 * gpus_in_layer;

/// A layer's place in a table of both.
constexpr int layer_number(Backend kind) { return kind == Backend::vulkan ? 1 : 0; }

/// -1 for the CPU.
constexpr int number_of(Device device) {
  return device.index() + layer_number(device.backend()) * gpus_in_layer;
}

inline Device gpu_at(Backend kind, int index) {
  return kind == Backend::cuda ? Device::cuda(index) : Device::vulkan(index);
}

inline Device device_numbered(int number) {
  if (number < 0) return Device::cpu();
  const bool vulkan = number >= gpus_in_layer && number < most_gpus;
  return vulkan ? Device::vulkan(number - gpus_in_layer) : Device::cuda(number);
}

}  // namespace sparsa::detail
