#include "device/relay.hpp"

#include "device/handle.hpp"

namespace sparsa::detail {

void Relay::reserve(Device gpu, bool on_gpu, Index bytes) {
  const Device place = on_gpu ? gpu : Device();
  if (memory_ && place == place_ && bytes <= bytes_ && is_in_reach(memory_)) return;
  memory_.reset();
  const auto allocate = on_gpu ? backend(gpu).allocate_unpooled : backend(gpu).allocate_pinned;
  void* address = nullptr;
  check_backend(gpu, allocate(gpu.index(), 2 * bytes, &address));
  memory_ = owned(address, gpu, on_gpu ? backend(gpu).free_unpooled : backend(gpu).free_pinned);
  place_ = place;
  bytes_ = 2 * bytes;
}

}  // namespace sparsa::detail
