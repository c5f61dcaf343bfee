#include "direct/ordering/device/coarsen.hpp"

#include "device/primitives.hpp"
#include "direct/ordering/device/kernels/coarsen.hpp"

namespace sparsa::detail::nested {
namespace {

constexpr int fewest_groups = 16;
constexpr int handshakes = 3;

Coarsening contract(const Parts& fine, unsigned salt) {
  const Device device = fine.device();
  const Extent extent = fine.extent(6);
  const Buffer mate = Buffer::of<int>(device, fine.size).fill(0xff);
  const Buffer group = Buffer::of<int>(device, fine.size);
  const kernel::Pairing pairing{fine.ref(), mate.as<int>(), fewest_groups, salt};
  for (int round = 0; round < handshakes; ++round) {
    sweep(device, extent, kernel::Propose{pairing, group.as<int>()});
    map(device, fine.size, kernel::Accept{group.as<int>(), mate.as<int>()});
  }
  const Buffer edges = Buffer::of<int>(device, fine.size).fill(0);
  const Buffer counts = Buffer::of<Index>(device, Index{fine.size} + 1);
  sweep(device, extent, kernel::JoinGroups{pairing, group.as<int>(), edges.as<int>()});
  map(device, fine.size, kernel::CountGroups{group.as<int>(), edges.as<int>(), counts.as<Index>()});
  const auto [size, slots] = unpack_counts(scan(counts, fine.size));

  const Parts coarse{size,
                     fine.parts,
                     slots / size * 2 / 3,
                     fine.longest_list,
                     Buffer::of<Span>(device, size),
                     Buffer::of<int>(device, slots).fill(0xff),
                     Buffer::of<int>(device, slots).fill(0),
                     Buffer::of<int>(device, size),
                     Buffer::of<int>(device, size),
                     fine.part_weights,
                     {}};
  map(device, fine.size,
      kernel::NumberGroups{fine.ref(), coarse.ref(), counts.as<Index>(), group.as<int>()});
  sweep(device, extent, kernel::MergeEdges{fine.ref(), coarse.ref(), group.as<int>()});
  teams(device, coarse.extent(6), kernel::CloseGaps{coarse.ref()});
  return {coarse, group};
}

}  // namespace

std::vector<Coarsening> coarsen(const Parts& finest) {
  std::vector<Coarsening> levels;
  for (Parts fine = finest; fine.size / fine.parts > 3 * fewest_groups;) {
    levels.push_back(contract(fine, static_cast<unsigned>(levels.size())));
    if (levels.back().graph.size > 0.85 * fine.size) break;
    fine = levels.back().graph;
  }
  return levels;
}

}  // namespace sparsa::detail::nested
