#include "device/buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "core/message.hpp"
#include "device/backend.hpp"
#include "device/capacity.hpp"
#include "device/context.hpp"
#include "device/cpu/parallel.hpp"
#include "device/numbers.hpp"
#include "device/staging.hpp"

namespace sparsa::detail {
namespace {

constexpr Index huge_page = Index{2} << 20;
constexpr Index most_bytes = Index{1} << 60;

/// Element 0 is the host; the GPUs follow.
constinit std::array<MemoryUse, 1 + most_gpus> uses;

void* allocate_on_host(Index bytes) {
  // Huge pages cut the cost of first touching a large array several times over.
  const bool large = bytes >= 2 * huge_page;
  void* memory = nullptr;
  if (posix_memalign(&memory, large ? huge_page : 64, bytes) != 0) {
    fail<MemoryError>("cannot allocate ", bytes, " bytes on the host");
  }
  if (large) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

/// Calls work(offset, bytes) on pieces, in parallel if there are several.
template <class Work>
void in_pieces(Index bytes, Work work) {
  parallel_for((bytes + huge_page - 1) / huge_page,
               [&](Index i) { work(i * huge_page, std::min(huge_page, bytes - i * huge_page)); },
               Sharing::even);
}

}  // namespace

MemoryUse& memory_use(Device device) { return uses.at(number_of(device) + 1); }

bool any_gpu_was_used() {
  return std::any_of(uses.begin() + 1, uses.end(),
                     [](const MemoryUse& use) { return use.allocations > 0; });
}

Buffer::Buffer(Device device, Index count, Index element_bytes) : device_(device) {
  if (count < 0 || count > most_bytes / std::max(element_bytes, Index{1})) {
    fail<MemoryError>("cannot allocate ", count, " elements of ", element_bytes, " bytes");
  }
  bytes_ = count * element_bytes;
  // Even an empty buffer has an address, which the vendor's libraries and DLPack's users expect.
  const Index asked = std::max(bytes_, Index{16});
  void* memory = nullptr;
  if (device.is_cpu()) {
    memory = allocate_on_host(asked);
  } else {
    check_backend(device, backend(device).allocate(device.index(), asked, &memory));
  }

  MemoryUse& use = memory_use(device);
  const Index now = use.bytes += bytes_;
  ++use.allocations;
  for (Index peak = use.peak; peak < now && !use.peak.compare_exchange_weak(peak, now);) {
  }
  memory_.reset(memory, [device, bytes = bytes_, maker = context_number(device)](void* address) {
    memory_use(device).bytes -= bytes;
    if (device.is_cpu()) {
      std::free(address);
    } else if (const sparsa_backend* table = backend_if_usable(device)) {
      follow_other_contexts(device, maker);
      table->deallocate(device.index(), address);
    }
  });
}

const Buffer& Buffer::fill(unsigned char byte) const {
  if (device_.is_cpu()) {
    in_pieces(bytes_, [&](Index at, Index size) { std::memset(as<char>() + at, byte, size); });
  } else if (bytes_ > 0) {
    check_backend(device_, backend(device_).fill(device_.index(), as(), byte, bytes_));
  }
  return *this;
}

Buffer Buffer::on(Device device) const {
  if (device == device_ || !*this) return *this;
  Buffer moved(device, bytes_, 1);
  copy_bytes(moved.as(), device, as(), device_, bytes_);
  return moved;
}

void copy_bytes(void* to, Device to_device, const void* from, Device from_device, Index bytes) {
  if (to_device.is_cpu() && from_device.is_cpu()) {
    in_pieces(bytes, [&](Index at, Index size) {
      std::memcpy(static_cast<char*>(to) + at, static_cast<const char*>(from) + at, size);
    });
  } else if (!to_device.is_cpu() && !from_device.is_cpu() &&
             !reach_each_other(to_device, from_device)) {
    const Buffer between(Device::cpu(), bytes, 1);
    copy_bytes(between.as(), Device::cpu(), from, from_device, bytes);
    copy_bytes(to, to_device, between.as(), Device::cpu(), bytes);
  } else if (bytes > 0 && !copy_staged(to, to_device, from, from_device, bytes)) {
    const Device gpu = to_device.is_cpu() ? from_device : to_device;
    check_backend(gpu, backend(gpu).copy(to, to_device.index(), from, from_device.index(), bytes));
  }
}

}  // namespace sparsa::detail
