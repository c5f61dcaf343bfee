// The physical devices, and whether each can run the shaders.
#pragma once

#include <array>
#include <string>

#include "runtime/api.hpp"

namespace sparsa::vulkan {

inline constexpr std::size_t max_devices = 64;
/// The most threads in a block of any kernel.
inline constexpr std::uint32_t most_threads = 512;

struct Adapter {
  VkPhysicalDevice handle = VK_NULL_HANDLE;
  VkPhysicalDeviceProperties properties{};
  sparsa_gpu_facts facts{};
  /// Why it cannot be used, if so.
  std::string problem;

  /// Mesa's driver for the CPU, some of whose faults the shaders avoid.
  bool is_lavapipe = false;
  /// Whether the driver says how much memory is left.
  bool has_budget = false;
  std::array<std::uint8_t, VK_UUID_SIZE> identity{};

  std::uint32_t queue_family = 0;
  std::uint32_t timestamp_bits = 0;
  /// Of the subgroups that pipelines get, and whether they must ask for it.
  std::uint32_t width = 0;
  bool chooses_width = false;
  /// Whether a shader may ask to keep subnormal numbers, in single and in double precision.
  bool keeps_subnormal[2] = {};
  VkDeviceSize most_allocation = 0;
};

/// By their standing, and otherwise in the loader's order.
const std::vector<Adapter>& adapters();

/// With the features that the shaders need.
VkDevice create_device(const Adapter& adapter);

}  // namespace sparsa::vulkan
