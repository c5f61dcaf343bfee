// Memory on one device.
#pragma once

#include <atomic>
#include <memory>
#include <sparsa/device.hpp>
#include <vector>

namespace sparsa::detail {

/// Uncleared memory, aligned to at least 64 bytes. Copies share it.
class Buffer {
 public:
  Buffer() = default;
  /// Throws MemoryError, with the size.
  Buffer(Device device, Index count, Index element_bytes);

  template <class T>
  static Buffer of(Device device, Index count) {
    return {device, count, sizeof(T)};
  }

  template <class T = void>
  T* as() const {
    return static_cast<T*>(memory_.get());
  }
  Device device() const { return device_; }
  Index bytes() const { return bytes_; }
  explicit operator bool() const { return memory_ != nullptr; }
  const std::shared_ptr<void>& owner() const { return memory_; }

  /// Sets every byte.
  const Buffer& fill(unsigned char byte) const;
  /// This buffer if it is on `device`, else a copy there.
  Buffer on(Device device) const;

 private:
  std::shared_ptr<void> memory_;
  Device device_;
  Index bytes_ = 0;
};

/// What buffers hold on one device.
struct MemoryUse {
  std::atomic<Index> bytes{0};
  /// The most that `bytes` has been since this was last reset.
  std::atomic<Index> peak{0};
  std::atomic<Index> allocations{0};
};
MemoryUse& memory_use(Device device);

/// Host memory on either side may be reused as soon as this returns.
void copy_bytes(void* to, Device to_device, const void* from, Device from_device, Index bytes);

/// One element, brought to the host.
template <class T>
T fetch(const T* element, Device device) {
  T value{};
  copy_bytes(&value, Device(), element, device, sizeof(T));
  return value;
}

template <class T>
std::vector<T> fetch(const T* elements, Device device, Index count) {
  std::vector<T> values(count);
  copy_bytes(values.data(), Device(), elements, device, count * Index{sizeof(T)});
  return values;
}

}  // namespace sparsa::detail
