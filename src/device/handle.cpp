#include "device/handle.hpp"

#include "device/context.hpp"

namespace sparsa::detail {
namespace {

struct HandleOwner {
  Device device;
  int (*free)(int, void*);
  std::uint64_t context;
  std::uint64_t maker;

  void operator()(void* handle) const {
    const sparsa_backend* table = backend_if_usable(device);
    std::uint64_t now = 0;
    if (table == nullptr || table->context_id(device.index(), &now) != SPARSA_BACKEND_OK) return;
    if (now != context) return;
    follow_other_contexts(device, maker);
    free(device.index(), handle);
  }
};

}  // namespace

std::uint64_t context_of(Device device) {
  std::uint64_t id = 0;
  check_backend(device, backend(device).context_id(device.index(), &id));
  return id;
}

std::shared_ptr<void> owned(void* handle, Device device, int (*free)(int, void*)) {
  return {handle, HandleOwner{device, free, context_of(device), context_number(device)}};
}

bool is_in_reach(const std::shared_ptr<void>& handle) {
  const HandleOwner& owner = *std::get_deleter<HandleOwner>(handle);
  return owner.context == context_of(owner.device);
}

}  // namespace sparsa::detail
