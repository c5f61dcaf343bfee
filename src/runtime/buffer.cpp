#include <algorithm>
#include <cstring>
#include <sparsa/buffer.hpp>
#include <utility>

#include "core/message.hpp"
#include "dense/views.hpp"
#include "device/capacity.hpp"
#include "device/handle.hpp"

namespace sparsa {
namespace {

void check_request(Index size, Dtype dtype) {
  if (size < 0) detail::fail("a buffer cannot have the negative size ", size);
  detail::check_view({nullptr, dtype, Device(), 0}, "the buffer");
}

/// Counts as the host's memory in use while it lives.
struct PinnedMemory {
  PinnedMemory(Device device, Index bytes) : bytes(bytes) {
    void* address = nullptr;
    detail::check_backend(device, detail::backend(device).allocate_pinned(
                                      device.index(), std::max<Index>(bytes, 16), &address));
    memory = detail::owned(address, device, detail::backend(device).free_pinned);
    detail::memory_use(Device()).bytes += bytes;
  }
  PinnedMemory(const PinnedMemory&) = delete;
  PinnedMemory& operator=(const PinnedMemory&) = delete;
  ~PinnedMemory() { detail::memory_use(Device()).bytes -= bytes; }

  Index bytes;
  std::shared_ptr<void> memory;
};

}  // namespace

Buffer Buffer::empty(Index size, Dtype dtype, Device device) {
  check_request(size, dtype);
  const detail::Block block(device, dtype, size);
  Buffer result;
  result.memory_ = block.buffer.owner();
  result.view_ = block.view;
  return result;
}

Buffer::Buffer(Index size, Dtype dtype, Device device) {
  check_request(size, dtype);
  const detail::Block block(device, dtype, size);
  memory_ = block.buffer.fill(0).owner();
  view_ = block.view;
}

Buffer::Buffer(ConstView source, Device device) {
  detail::check_view(source, "the source");
  detail::check_vector(source, "the source", source.rows);
  *this = empty(source.rows, source.dtype, device);
  detail::copy_unchecked(source, view_);
}

Buffer Buffer::pinned(Index size, Dtype dtype, Device device) {
  if (device.is_cpu()) return Buffer(size, dtype);
  check_request(size, dtype);
  if (size > detail::total_memory(Device()) / size_of(dtype)) {
    detail::fail<MemoryError>("cannot pin ", size, " elements of ", size_of(dtype), " bytes");
  }
  const auto pinned = std::make_shared<PinnedMemory>(device, size * size_of(dtype));
  std::memset(pinned->memory.get(), 0, pinned->bytes);
  Buffer result;
  result.memory_ = pinned;
  result.view_ = {pinned->memory.get(), dtype, Device(), size};
  return result;
}

Buffer::Buffer(Buffer&& other) noexcept
    : memory_(std::move(other.memory_)), view_(std::exchange(other.view_, {})) {}

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  memory_ = std::exchange(other.memory_, {});
  view_ = std::exchange(other.view_, {});
  return *this;
}

void* Buffer::address(Dtype wanted) const {
  if (wanted != dtype()) {
    detail::fail<TypeError>("the elements are ", name_of(dtype()), ", not ", name_of(wanted));
  }
  return view_.data;
}

}  // namespace sparsa
