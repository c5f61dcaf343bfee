#include <algorithm>
#include <bit>
#include <sparsa/module.hpp>

#include "core/message.hpp"

namespace sparsa {
namespace {

/// The least power of two that covers `size`, or `most`.
Index side(Index size, Index most) {
  return static_cast<Index>(std::bit_ceil<std::uint64_t>(std::clamp<Index>(size, 1, most)));
}

Index blocks_over(Index size, Index threads, char axis) {
  if (size < 0) detail::fail("size.", axis, " is ", size, "; it must not be negative");
  if (threads < 1) detail::fail("block.", axis, " is ", threads, "; it must be at least 1");
  return size == 0 ? 0 : (size - 1) / threads + 1;
}

}  // namespace

LaunchConfig LaunchConfig::covering(Dim3 size, Dim3 block) {
  const Dim3 grid{blocks_over(size.x, block.x, 'x'), blocks_over(size.y, block.y, 'y'),
                  blocks_over(size.z, block.z, 'z')};
  return {std::min({grid.x, grid.y, grid.z}) == 0 ? Dim3{0} : grid, block};
}

LaunchConfig LaunchConfig::covering(Dim3 size) {
  constexpr Index threads = 256;
  constexpr Index deepest = 64;
  // A grid has so many blocks along y and z at most, so a very long axis needs more of the threads.
  constexpr Index most_blocks = 65535;
  const auto needed = [](Index items, Index most) {
    return side(items > 0 ? (items - 1) / most_blocks + 1 : 1, most);
  };
  const Index least_z = needed(size.z, deepest);
  const Index least_y = needed(size.y, threads / least_z);
  // A warp along x, for whole cache lines. What a short axis cannot use goes to the others.
  const Index warp = side(size.x, std::min<Index>(32, threads / least_y / least_z));
  const Index for_z = std::max(least_z, side(size.z, 2));
  Dim3 block;
  block.y = side(size.y, std::max(least_y, threads / warp / for_z));
  block.z = side(size.z, std::min(threads / warp / block.y, deepest));
  block.x = side(size.x, threads / block.y / block.z);
  return covering(size, block);
}

}  // namespace sparsa
