#include "device/launch_gpu.hpp"

#include "core/message.hpp"
#include "core/poll.hpp"
#include "device/backend.hpp"
#include "device/numbers.hpp"

namespace sparsa::detail::gpu {

std::vector<const char*>& kernels_in_use() {
  static std::vector<const char*> names;
  return names;
}

void launch_bytes(Device device, const char* name, Handles& handles, const void* bytes,
                  const sparsa_launch& shape) {
  poll();
  const sparsa_backend& table = backend(device);
  std::atomic<const void*>& handle = handles[layer_number(device.backend())];
  if (handle == nullptr) handle = table.find_kernel(name);
  if (handle == nullptr) fail<DeviceError>("the layer of ", device.name(), " has no kernel ", name);
  check_status(table, table.launch(device.index(), handle, bytes, &shape));
}

}  // namespace sparsa::detail::gpu
