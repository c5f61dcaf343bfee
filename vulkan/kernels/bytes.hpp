// Copies and fills. As kernels they take any address, where Vulkan's own commands need a buffer.
#pragma once

#include <cstdint>

namespace sparsa::vulkan {

/// A map over the whole pieces, and then one more item for the bytes that are left.
struct MoveBytes {
  std::uint64_t to;
  /// 0 to fill with `pattern`.
  std::uint64_t from;
  std::int64_t bytes;
  /// 16, 4 or 1. Both addresses are multiples of it.
  int piece;
  std::uint32_t pattern;

  void operator()(std::int64_t i) const {
    const std::int64_t at = i * piece;
    if (at + piece > bytes || piece == 1) {
      for (std::int64_t k = at; k < bytes && k < at + piece; ++k)
        move(k, static_cast<std::uint8_t>(pattern));
    } else if (piece == 4) {
      move(at, pattern);
    } else {
      move(at, Wide{{pattern, pattern, pattern, pattern}});
    }
  }

 private:
  struct alignas(16) Wide {
    std::uint32_t words[4];
  };

  template <class T>
  void move(std::int64_t at, T value) const {
    if (from != 0) value = *reinterpret_cast<const T*>(from + at);
    *reinterpret_cast<T*>(to + at) = value;
  }
};

}  // namespace sparsa::vulkan
