#include "device/launch_gpu.hpp"

#include "core/message.hpp"
#include "core/poll.hpp"
#include "device/backend.hpp"

namespace sparsa::detail::gpu {

std::vector<const char*>& kernels_in_use() {
  static std::vector<const char*> names;
  return names;
}

const void* find_kernel(const char* name) {
  const void* handle = backend().find_kernel(name);
  if (handle == nullptr) fail<DeviceError>("the CUDA layer has no kernel ", name);
  return handle;
}

void launch_bytes(Device device, const void* handle, const void* bytes,
                  const sparsa_launch& shape) {
  poll();
  check_backend(backend().launch(device.index(), handle, bytes, &shape));
}

}  // namespace sparsa::detail::gpu
