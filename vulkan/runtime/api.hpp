// Vulkan's functions, from the system's loader, which is opened on first use.
#pragma once

#include <vulkan/vulkan.h>

#include <vector>

#include "run/failure.hpp"

#ifndef VK_KHR_shader_maximal_reconvergence
// Headers before 1.3.276 lack it.
#define VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR \
  static_cast<VkStructureType>(1000434000)
struct VkPhysicalDeviceShaderMaximalReconvergenceFeaturesKHR {
  VkStructureType sType;
  void* pNext;
  VkBool32 shaderMaximalReconvergence;
};
#endif

// clang-format off
#define SPARSA_VULKAN_FUNCTIONS(X)                                                                 \
  X(AllocateCommandBuffers) X(AllocateDescriptorSets) X(BeginCommandBuffer)                        \
  X(CmdBindDescriptorSets) X(CmdBindPipeline) X(CmdDispatch) X(CmdPipelineBarrier)                 \
  X(CmdResetQueryPool) X(CmdWriteTimestamp) X(CreateCommandPool) X(CreateComputePipelines)         \
  X(CreateDescriptorPool) X(CreateDescriptorSetLayout) X(CreateDevice) X(CreatePipelineCache)      \
  X(CreatePipelineLayout) X(CreateQueryPool) X(CreateSemaphore) X(CreateShaderModule)              \
  X(DestroyCommandPool) X(DestroyDescriptorPool) X(DestroyDescriptorSetLayout) X(DestroyDevice)    \
  X(DestroyPipeline) X(DestroyPipelineCache) X(DestroyPipelineLayout) X(DestroyQueryPool)          \
  X(DestroySemaphore) X(DestroyShaderModule) X(EndCommandBuffer)                                   \
  X(EnumerateDeviceExtensionProperties) X(EnumeratePhysicalDevices) X(GetBufferDeviceAddress)      \
  X(GetDeviceProcAddr) X(GetDeviceQueue) X(GetPhysicalDeviceFeatures2)                             \
  X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceProperties)                              \
  X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceQueueFamilyProperties)                        \
  X(GetPipelineCacheData) X(GetQueryPoolResults) X(GetSemaphoreCounterValue) X(QueueSubmit)        \
  X(ResetCommandPool) X(UpdateDescriptorSets) X(WaitSemaphores)
// clang-format on

namespace sparsa::vulkan {

using gpu::Failure;

struct Api {
  VkInstance instance;
  PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
#define SPARSA_DECLARE(name) PFN_vk##name name;
  SPARSA_VULKAN_FUNCTIONS(SPARSA_DECLARE)
#undef SPARSA_DECLARE
};

/// Throws if there is no loader, or no driver. The instance is never destroyed.
const Api& vk();

/// The driver gave up on the device, as after a fault or a watchdog's reset.
struct DeviceLost : Failure {
  using Failure::Failure;
};

void check(VkResult result, const char* doing);

/// For the calls that count their answers first: `ask(&count, items)`.
template <class Item, class Ask>
std::vector<Item> listed(const Ask& ask) {
  std::uint32_t count = 0;
  ask(&count, nullptr);
  std::vector<Item> items(count);
  ask(&count, items.data());
  items.resize(count);
  return items;
}

/// Owns an object of a device.
template <class Handle, auto destroy>
class Owned {
 public:
  explicit Owned(VkDevice device) : device_(device) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { (vk().*destroy)(device_, handle_, nullptr); }

  /// For the call that makes it.
  Handle* place() { return &handle_; }
  operator Handle() const { return handle_; }

 private:
  VkDevice device_;
  Handle handle_ = VK_NULL_HANDLE;
};

}  // namespace sparsa::vulkan
