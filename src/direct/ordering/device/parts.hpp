// The memory behind kernels::nested::PartsRef.
#pragma once

#include <algorithm>
#include <bit>

#include "device/launch.hpp"
#include "direct/ordering/device/kernels/parts.hpp"

namespace sparsa::detail::nested {

namespace kernel = kernels::nested;
using kernel::Span;

struct Parts {
  int size = 0;
  int parts = 0;
  /// No fewer than the lists hold.
  Index edges = 0;
  Buffer lists;
  Buffer neighbours;
  Buffer edge_weights;
  Buffer weights;
  Buffer part;
  Buffer part_weights;

  Device device() const { return lists.device(); }
  kernel::PartsRef ref() const {
    return {size,
            parts,
            lists.as<Span>(),
            neighbours.as<int>(),
            edge_weights.as<int>(),
            weights.as<int>(),
            part.as<int>(),
            part_weights.as<int>()};
  }

  /// For a sweep in which a lane takes about `share` of a vertex's edges. A small graph has more
  /// lanes, as they are free and the longest list sets the time.
  Extent extent(int share, int columns = 1) const {
    constexpr Index resident_threads = Index{1} << 17;
    const Index mean = edges / size + 1;
    const Index wanted = std::max(mean / share, resident_threads / size / columns);
    const auto lanes = static_cast<unsigned>(std::clamp<Index>(wanted, 1, kernels::subgroup_size));
    return {size, columns, static_cast<int>(std::bit_floor(lanes)), mean, true};
  }
};

template <class T>
Buffer upload(Device device, const std::vector<T>& values) {
  const Buffer copy = Buffer::of<T>(device, std::ssize(values));
  copy_bytes(copy.as(), device, values.data(), Device(), copy.bytes());
  return copy;
}

}  // namespace sparsa::detail::nested
