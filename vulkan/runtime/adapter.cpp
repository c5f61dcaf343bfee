#include "runtime/adapter.hpp"

#include <algorithm>
#include <cstdio>
#include <set>

#include "shader/arguments.hpp"

namespace sparsa::vulkan {
namespace {

constexpr const char* needed_extensions[] = {"VK_KHR_shader_maximal_reconvergence",
                                             "VK_KHR_workgroup_memory_explicit_layout"};

/// One chain serves to ask what a device has and to turn it on.
struct Features {
  VkPhysicalDeviceShaderMaximalReconvergenceFeaturesKHR reconvergence{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR};
  VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR layout{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR,
      &reconvergence};
  VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                       &layout};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &v13};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &v12};
  VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11};

  std::vector<std::pair<const char*, VkBool32*>> needed() {
#define SPARSA_NEED(part, name) \
  { #name, &part.name }  // NOLINT(bugprone-macro-parentheses)
    return {SPARSA_NEED(all.features, shaderFloat64),
            SPARSA_NEED(all.features, shaderInt64),
            SPARSA_NEED(all.features, shaderInt16),
            SPARSA_NEED(v11, storageBuffer16BitAccess),
            SPARSA_NEED(v12, shaderInt8),
            SPARSA_NEED(v12, storageBuffer8BitAccess),
            SPARSA_NEED(v12, bufferDeviceAddress),
            SPARSA_NEED(v12, shaderSubgroupExtendedTypes),
            SPARSA_NEED(v12, timelineSemaphore),
            SPARSA_NEED(v12, uniformBufferStandardLayout),
            SPARSA_NEED(v12, vulkanMemoryModel),
            SPARSA_NEED(v13, computeFullSubgroups),
            SPARSA_NEED(v13, subgroupSizeControl),
            SPARSA_NEED(layout, workgroupMemoryExplicitLayout),
            SPARSA_NEED(layout, workgroupMemoryExplicitLayout8BitAccess),
            SPARSA_NEED(layout, workgroupMemoryExplicitLayout16BitAccess),
            SPARSA_NEED(reconvergence, shaderMaximalReconvergence)};
#undef SPARSA_NEED
  }
};

void require(bool holds, const std::string& what) {
  if (!holds) throw Failure("its driver lacks " + what);
}

void require_features(const Adapter& adapter, const std::set<std::string>& extensions) {
  // First, since no newer driver mends it.
  Features features;
  features.all.pNext = nullptr;
  vk().GetPhysicalDeviceFeatures2(adapter.handle, &features.all);
  if (features.all.features.shaderFloat64 == VK_FALSE)
    throw Failure("it has no double precision (shaderFloat64)");

  require(adapter.properties.apiVersion >= VK_API_VERSION_1_3, "Vulkan 1.3");
  for (const char* name : needed_extensions) require(extensions.contains(name), name);
  features.all.pNext = &features.v11;
  vk().GetPhysicalDeviceFeatures2(adapter.handle, &features.all);
  for (const auto& [name, has] : features.needed()) require(*has == VK_TRUE, name);
}

template <class Part>
Part properties_of(const Adapter& adapter, VkStructureType type) {
  Part part{type};  // NOLINT(bugprone-invalid-enum-default-initialization): the driver fills it
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &part};
  vk().GetPhysicalDeviceProperties2(adapter.handle, &all);
  return part;
}

/// Only extensions tell. The guess for other GPUs is that of a middling one.
int processors_of(const Adapter& adapter, const std::set<std::string>& extensions) {
  if (extensions.contains("VK_NV_shader_sm_builtins")) {
    return properties_of<VkPhysicalDeviceShaderSMBuiltinsPropertiesNV>(
               adapter, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV)
        .shaderSMCount;
  }
  if (extensions.contains("VK_AMD_shader_core_properties2")) {
    return properties_of<VkPhysicalDeviceShaderCoreProperties2AMD>(
               adapter, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD)
        .activeComputeUnitCount;
  }
  return adapter.is_lavapipe ? 1 : 32;
}

void read_limits(Adapter& adapter) {
  const auto v11 = properties_of<VkPhysicalDeviceVulkan11Properties>(
      adapter, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES);
  const auto v12 = properties_of<VkPhysicalDeviceVulkan12Properties>(
      adapter, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES);
  const auto v13 = properties_of<VkPhysicalDeviceVulkan13Properties>(
      adapter, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES);
  const VkPhysicalDeviceLimits& limits = adapter.properties.limits;
  require(limits.maxComputeSharedMemorySize >= shader::least_shared_bytes,
          "32 KiB of shared memory");
  require(std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]) >=
              most_threads,
          "workgroups of 512 invocations");
  require((v11.subgroupSupportedOperations & VK_SUBGROUP_FEATURE_SHUFFLE_BIT) != 0,
          "shuffles in subgroups");
  require(v12.shaderSignedZeroInfNanPreserveFloat32 == VK_TRUE &&
              v12.shaderSignedZeroInfNanPreserveFloat64 == VK_TRUE,
          "infinities and NaNs (shaderSignedZeroInfNanPreserve)");

  constexpr std::uint32_t warp = kernels::subgroup_size;
  adapter.chooses_width = (v13.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0 &&
                          v13.minSubgroupSize <= warp && warp <= v13.maxSubgroupSize &&
                          v13.minSubgroupSize < v13.maxSubgroupSize &&
                          v13.maxComputeWorkgroupSubgroups >= most_threads / warp;
  adapter.width = adapter.chooses_width ? warp : v11.subgroupSize;
  require(adapter.width <= shader::most_width, "subgroups of at most 64 lanes");

  // Where the two cannot differ, neither may ask alone.
  const bool single = v12.shaderDenormPreserveFloat32 == VK_TRUE;
  const bool wide = v12.shaderDenormPreserveFloat64 == VK_TRUE;
  const bool apart = v12.denormBehaviorIndependence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE;
  adapter.keeps_subnormal[0] = single && (apart || wide);
  adapter.keeps_subnormal[1] = wide && (apart || single);
  std::ranges::copy(v11.deviceUUID, adapter.identity.begin());
  adapter.most_allocation = std::min(v11.maxMemoryAllocationSize, v13.maxBufferSize);
}

/// A queue without graphics does not hold up the desktop, and has the more patient watchdog.
void choose_queue(Adapter& adapter) {
  const auto families =
      listed<VkQueueFamilyProperties>([&](auto count, VkQueueFamilyProperties* items) {
        vk().GetPhysicalDeviceQueueFamilyProperties(adapter.handle, count, items);
      });
  const auto rank = [](const VkQueueFamilyProperties& family) {
    return std::pair((family.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0,
                     (family.queueFlags & VK_QUEUE_GRAPHICS_BIT) == 0);
  };
  const auto best = std::ranges::max_element(families, {}, rank);
  require(best != families.end() && rank(*best).first, "a compute queue");
  adapter.queue_family = best - families.begin();
  adapter.timestamp_bits = best->timestampValidBits;
}

Adapter examine(VkPhysicalDevice handle) {
  Adapter adapter{handle};
  sparsa_gpu_facts& facts = adapter.facts;
  vk().GetPhysicalDeviceProperties(handle, &adapter.properties);
  std::snprintf(facts.model, sizeof facts.model, "%.255s", adapter.properties.deviceName);
  const VkPhysicalDeviceType type = adapter.properties.deviceType;
  facts.standing = type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? SPARSA_GPU_DISCRETE
                   : type == VK_PHYSICAL_DEVICE_TYPE_CPU        ? SPARSA_GPU_SOFTWARE
                                                                : SPARSA_GPU_INTEGRATED;
  if (adapter.properties.apiVersion >= VK_API_VERSION_1_2) {
    const auto driver = properties_of<VkPhysicalDeviceDriverProperties>(
        adapter, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
    adapter.is_lavapipe = driver.driverID == VK_DRIVER_ID_MESA_LLVMPIPE;
    std::snprintf(facts.driver, sizeof facts.driver, "%.100s, %.150s", driver.driverName,
                  driver.driverInfo);
  }
  VkPhysicalDeviceMemoryProperties memory{};
  vk().GetPhysicalDeviceMemoryProperties(handle, &memory);
  for (const VkMemoryHeap& heap : memory.memoryHeaps) {
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0)
      facts.memory = std::max<std::int64_t>(facts.memory, heap.size);
  }
  std::set<std::string> extensions;
  for (const auto& extension :
       listed<VkExtensionProperties>([&](auto count, VkExtensionProperties*items) {
         vk().EnumerateDeviceExtensionProperties(handle, nullptr, count, items);
       })) {
    extensions.insert(extension.extensionName);
  }
  try {
    require_features(adapter, extensions);
    read_limits(adapter);
    choose_queue(adapter);
    adapter.has_budget = extensions.contains(VK_EXT_MEMORY_BUDGET_EXTENSION_NAME);
    facts.processors = processors_of(adapter, extensions);
  } catch (const Failure& failure) {
    adapter.problem = failure.what();
  }
  return adapter;
}

}  // namespace

const std::vector<Adapter>& adapters() {
  static const auto* const all = [] {
    std::vector<Adapter> found;
    for (VkPhysicalDevice handle : listed<VkPhysicalDevice>([](auto count, VkPhysicalDevice*items) {
           // It fails where drivers are installed and none has a device.
           if (vk().EnumeratePhysicalDevices(vk().instance, count, items) < VK_SUCCESS) *count = 0;
         })) {
      if (found.size() < max_devices) found.push_back(examine(handle));
    }
    for (auto each = found.begin(); each != found.end(); ++each) {
      const auto is_same = [&](const Adapter& other) {
        return other.problem.empty() && other.identity == each->identity;
      };
      if (each->problem.empty() && std::any_of(found.begin(), each, is_same)) {
        each->facts.standing = std::max<int>(each->facts.standing, SPARSA_GPU_REPEATED);
      }
    }
    std::ranges::stable_sort(found, {},
                             [](const Adapter& adapter) { return adapter.facts.standing; });
    return new std::vector<Adapter>(std::move(found));
  }();
  return *all;
}

VkDevice create_device(const Adapter& adapter) {
  Features features;
  for (const auto& [name, wanted] : features.needed()) *wanted = VK_TRUE;
  std::vector<const char*> extensions(std::begin(needed_extensions), std::end(needed_extensions));
  if (adapter.has_budget) extensions.push_back(VK_EXT_MEMORY_BUDGET_EXTENSION_NAME);
  const float priority = 0.5;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = adapter.queue_family,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .pNext = &features.all,
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queue,
      .enabledExtensionCount = static_cast<std::uint32_t>(extensions.size()),
      .ppEnabledExtensionNames = extensions.data()};
  VkDevice device = VK_NULL_HANDLE;
  check(vk().CreateDevice(adapter.handle, &info, nullptr, &device), "opening a device");
  return device;
}

}  // namespace sparsa::vulkan
