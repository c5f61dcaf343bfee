#include "runtime/api.hpp"

#include <dlfcn.h>

#include <cstdlib>

namespace sparsa::vulkan {
namespace {

Api load() {
  void* loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  void* entry = loader != nullptr ? dlsym(loader, "vkGetInstanceProcAddr") : nullptr;
  if (entry == nullptr)
    throw Failure(std::string("Vulkan's loader is not installed: ") + dlerror());
  Api api{};
  api.GetInstanceProcAddr = reinterpret_cast<PFN_vkGetInstanceProcAddr>(entry);

  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pEngineName = "sparsa",
                                      .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application};
  const auto create =
      reinterpret_cast<PFN_vkCreateInstance>(api.GetInstanceProcAddr(nullptr, "vkCreateInstance"));
  const VkResult result = create(&info, nullptr, &api.instance);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER) throw Failure("no Vulkan driver is installed");
  check(result, "starting");

#define SPARSA_FIND(name)                                                                       \
  api.name = reinterpret_cast<PFN_vk##name>(api.GetInstanceProcAddr(api.instance, "vk" #name)); \
  if (api.name == nullptr) throw Failure("Vulkan's loader is too old: it lacks vk" #name);
  SPARSA_VULKAN_FUNCTIONS(SPARSA_FIND)
#undef SPARSA_FIND
  return api;
}

}  // namespace

const Api& vk() {
  static const Api api = load();
  return api;
}

void check(VkResult result, const char* doing) {
  if (result >= VK_SUCCESS) return;
  const std::string failed = std::string("Vulkan failed while ") + doing + ": ";
  if (result == VK_ERROR_DEVICE_LOST) {
    throw DeviceLost(failed +
                     "the device was lost, to a fault or to the driver's watchdog, and this "
                     "process cannot use it again");
  }
  if (result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY) {
    throw Failure(failed + "out of memory", SPARSA_BACKEND_NO_MEMORY);
  }
  throw Failure(failed + "VkResult " + std::to_string(result));
}

}  // namespace sparsa::vulkan
