// Host memory that is handed out in order, and taken back from the end.
#pragma once

#include <algorithm>
#include <functional>

#include "device/buffer.hpp"

namespace sparsa::detail {

/// It keeps what it has allocated, so the same requests allocate nothing the second time.
class FrontArena {
 public:
  FrontArena() = default;
  explicit FrontArena(Index expected_bytes) : expected_(expected_bytes) {}

  char* take(Index bytes) {
    for (; chunk_ < chunks_.size() && used_ + bytes > chunks_[chunk_].bytes(); used_ = 0) ++chunk_;
    if (chunk_ == chunks_.size()) {
      const Index size = std::max(bytes, chunks_.empty() ? expected_ : held_ / 2);
      chunks_.emplace_back(Device(), size, 1);
      held_ += size;
    }
    used_ += bytes;
    return chunks_[chunk_].as<char>() + used_ - bytes;
  }

  /// Takes back all that was handed out from this address on.
  void release_from(const char* address) {
    const auto holds = [&](const Buffer& chunk) {
      const std::less_equal<const char*> in_order;
      return in_order(chunk.as<char>(), address) &&
             in_order(address, chunk.as<char>() + chunk.bytes());
    };
    while (!holds(chunks_[chunk_])) --chunk_;
    used_ = address - chunks_[chunk_].as<char>();
  }

  void clear() { chunk_ = used_ = 0; }
  /// Makes the first allocation now.
  void prepare() {
    clear();
    take(0);
  }

 private:
  std::vector<Buffer> chunks_;
  Index expected_ = 0;
  Index held_ = 0;
  std::size_t chunk_ = 0;
  Index used_ = 0;
};

}  // namespace sparsa::detail
