/* Stands in for Vulkan's loader, round the real one in REAL_LOADER. It makes the devices look as
 * the variable PRETEND says, and fails as FAIL says, which a test may set at any time. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>

static PFN_vkGetInstanceProcAddr find_real;
static VkInstance instance;
#define REAL(name) ((PFN_vk##name)find_real(instance, "vk" #name))

static int says(const char* variable, const char* word) {
  const char* value = getenv(variable);
  return value != NULL && strstr(value, word) != NULL;
}

static void GetPhysicalDeviceFeatures2(VkPhysicalDevice gpu, VkPhysicalDeviceFeatures2* all) {
  REAL(GetPhysicalDeviceFeatures2)(gpu, all);
  static int asked = 0;
  if (says("PRETEND", "no_doubles") && asked++ == 0) all->features.shaderFloat64 = VK_FALSE;
}

static void GetPhysicalDeviceProperties(VkPhysicalDevice gpu, VkPhysicalDeviceProperties* all) {
  REAL(GetPhysicalDeviceProperties)(gpu, all);
  if (says("PRETEND", "hardware")) all->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  if (says("PRETEND", "software")) all->deviceType = VK_PHYSICAL_DEVICE_TYPE_CPU;
  static int asked = 0;
  if (says("PRETEND", "then_a_soft_one") && asked++ > 0)
    all->deviceType = VK_PHYSICAL_DEVICE_TYPE_CPU;
  if (says("PRETEND", "old")) all->apiVersion = VK_API_VERSION_1_2;
  if (says("PRETEND", "least_limits")) {
    all->limits.maxComputeWorkGroupCount[0] = 5;
    all->limits.maxComputeSharedMemorySize = 32768;
  }
}

/* A second device, which is the first again. */
static VkResult EnumeratePhysicalDevices(VkInstance of, uint32_t* count, VkPhysicalDevice* all) {
  const VkResult result = REAL(EnumeratePhysicalDevices)(of, count, all);
  if (!says("PRETEND", "twice")) return result;
  if (all != NULL) all[1] = all[0];
  *count = 2;
  return VK_SUCCESS;
}

static void GetPhysicalDeviceMemoryProperties2(VkPhysicalDevice gpu,
                                               VkPhysicalDeviceMemoryProperties2* all) {
  REAL(GetPhysicalDeviceMemoryProperties2)(gpu, all);
  VkPhysicalDeviceMemoryBudgetPropertiesEXT* left = all->pNext;
  for (unsigned i = 0; i < VK_MAX_MEMORY_HEAPS && left != NULL && says("FAIL", "budget"); ++i)
    left->heapBudget[i] = 1;
}

static VkResult CreateDevice(VkPhysicalDevice gpu, const VkDeviceCreateInfo* info,
                             const VkAllocationCallbacks* with, VkDevice* made) {
  return says("FAIL", "opening") ? VK_ERROR_INITIALIZATION_FAILED
                                 : REAL(CreateDevice)(gpu, info, with, made);
}

static VkResult AllocateMemory(VkDevice device, const VkMemoryAllocateInfo* info,
                               const VkAllocationCallbacks* with, VkDeviceMemory* made) {
  if (says("FAIL", "memory")) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  return REAL(AllocateMemory)(device, info, with, made);
}

static VkResult QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo* work,
                            VkFence fence) {
  return says("FAIL", "submit") ? VK_ERROR_DEVICE_LOST
                                : REAL(QueueSubmit)(queue, count, work, fence);
}

static VkResult GetSemaphoreCounterValue(VkDevice device, VkSemaphore clock, uint64_t* now) {
  if (!says("FAIL", "wait")) return REAL(GetSemaphoreCounterValue)(device, clock, now);
  REAL(DeviceWaitIdle)(device);
  return VK_ERROR_DEVICE_LOST;
}

static PFN_vkVoidFunction own(const char* name);

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char* name) {
  return own(name) != NULL ? own(name) : REAL(GetDeviceProcAddr)(device, name);
}

static PFN_vkVoidFunction own(const char* name) {
#define OWN(function) \
  if (strcmp(name, "vk" #function) == 0) return (PFN_vkVoidFunction)function
  OWN(GetPhysicalDeviceFeatures2);
  OWN(GetPhysicalDeviceProperties);
  OWN(EnumeratePhysicalDevices);
  OWN(GetPhysicalDeviceMemoryProperties2);
  OWN(CreateDevice);
  OWN(AllocateMemory);
  OWN(QueueSubmit);
  OWN(GetSemaphoreCounterValue);
  OWN(GetDeviceProcAddr);
  return NULL;
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance of, const char* name) {
  if (find_real == NULL) {
    find_real = (PFN_vkGetInstanceProcAddr)dlsym(dlopen(getenv("REAL_LOADER"), RTLD_NOW),
                                                 "vkGetInstanceProcAddr");
  }
  if (of != VK_NULL_HANDLE) instance = of;
  return own(name) != NULL ? own(name) : find_real(of, name);
}
