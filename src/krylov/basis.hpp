// The storage of a Krylov basis, for GMRES and the eigensolvers.
#pragma once

#include <algorithm>
#include <sparsa/view.hpp>

#include "device/buffer.hpp"
#include "krylov/kernels/gmres.hpp"

namespace sparsa::detail {

inline Index divided_up(Index count, Index by) { return (count + by - 1) / by; }

/// Enough slabs to fill a GPU, and few enough that adding up their sums costs little.
inline kernels::Slabs slabs_for(Index rows) {
  const Index each = std::max<Index>(1024, divided_up(divided_up(rows, 1024), 128) * 128);
  return {rows, each, static_cast<int>(divided_up(rows, each))};
}

/// For each column of a block, `count` contiguous vectors.
class Basis {
 public:
  Basis() = default;
  Basis(ConstView like, Index count)
      : count_(count),
        // An odd number of lines, so that one row's elements do not compete for a set of the cache.
        bytes_each_((divided_up(like.rows * size_of(like.dtype), line) | 1) * line),
        memory_(like.device, count * like.cols, bytes_each_) {}

  template <class T>
  kernels::BasisRef<T> ref() const {
    return {memory_.as<T>(), count_, bytes_each_ / Index{sizeof(T)}};
  }

 private:
  static constexpr Index line = 256;
  Index count_ = 0;
  Index bytes_each_ = 0;
  Buffer memory_;
};

}  // namespace sparsa::detail
