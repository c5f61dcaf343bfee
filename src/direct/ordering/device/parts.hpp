// The memory behind kernels::nested::PartsRef.
#pragma once

#include <algorithm>
#include <bit>

#include "device/launch.hpp"
#include "direct/ordering/device/kernels/parts.hpp"

namespace sparsa::detail::nested {

namespace kernel = kernels::nested;
using kernel::Span;

/// About as many as a GPU runs at once.
inline constexpr Index resident_threads = Index{1} << 17;

struct Parts {
  int size = 0;
  int parts = 0;
  /// Estimates, which only shape the launches.
  int mean_list = 0;
  int longest_list = 0;
  Buffer lists;
  Buffer neighbours;
  Buffer edge_weights;
  Buffer weights;
  Buffer part;
  Buffer part_weights;
  /// For each vertex, its number in the whole graph. A coarse graph has none.
  Buffer original;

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

  /// So that each takes at most about `share` of a vertex's edges.
  int lanes(int share) const {
    const int wanted = std::max(mean_list / share + 1, longest_list / 64);
    return static_cast<int>(
        std::bit_ceil(static_cast<unsigned>(std::min(wanted, kernels::subgroup_size))));
  }

  /// For a sweep over the lists. A small graph has more lanes, as they are free.
  Extent extent(int share) const {
    int width = lanes(share);
    while (width < kernels::subgroup_size && Index{size} * width * 2 <= resident_threads)
      width *= 2;
    return {size, 1, width, mean_list + 1, true};
  }
};

/// What `pack_counts` packed.
struct Counts {
  int low;
  int high;
};

inline Counts unpack_counts(Index both) {
  return {static_cast<int>(both & kernels::largest_int), static_cast<int>(both >> 32)};
}

template <class T>
Buffer upload(Device device, const std::vector<T>& values) {
  Buffer copy = Buffer::of<T>(device, std::ssize(values));
  copy_bytes(copy.as(), device, values.data(), Device(), copy.bytes());
  return copy;
}

}  // namespace sparsa::detail::nested
