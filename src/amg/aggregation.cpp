#include "amg/aggregation.hpp"

#include <algorithm>
#include <array>

#include "device/launch.hpp"
#include "device/primitives.hpp"
#include "kernels/amg_aggregation.hpp"

namespace sparsa::detail {

using namespace kernels;

namespace {

/// An array for the nodes, in which the ghosts have this in each byte and so take no part.
Buffer for_nodes(const Pattern& nodes, unsigned char ghost_byte) {
  Buffer array = Buffer::of<int>(nodes.device, nodes.cols);
  if (nodes.cols > nodes.rows) array.fill(ghost_byte);
  return array;
}

/// Starts the aggregates: each root with its neighbours.
void plant_roots(const Strength& strength, int* aggregates) {
  const Pattern& nodes = *strength.nodes;
  const StrengthRef s = strength.ref();
  Extent extent = nodes.row_extent();
  // Most nodes have nothing to do in most rounds, and each lane costs the same to start.
  extent.lanes = std::max(extent.lanes / 4, 1);
  const std::array memory{for_nodes(nodes, no_root), for_nodes(nodes, no_root)};
  auto* bids = memory[0].as<unsigned>();
  auto* highest = memory[1].as<unsigned>();
  sweep(nodes.device, extent, OpenBids{s, aggregates, bids, highest});
  for (unsigned round = 1;; ++round) {
    sweep(nodes.device, extent, SpreadBids{s, bids, highest});
    if (reduce(nodes.device, extent, SettleBids{s, highest, round, bids}).value[0] == 0) break;
  }
  sweep(nodes.device, extent, GatherAroundRoots{s, bids, aggregates});
}

}  // namespace

Aggregates aggregate(const Strength& strength) {
  const Device device = strength.nodes->device;
  const Index nodes = strength.nodes->rows;
  constexpr auto outside = static_cast<unsigned char>(left_out);
  const Buffer result = for_nodes(*strength.nodes, outside);
  auto* aggregates = result.as<int>();
  plant_roots(strength, aggregates);
  {
    const Buffer joined = for_nodes(*strength.nodes, outside);
    map(device, nodes, JoinStrongest{strength.ref(), aggregates, false, joined.as<int>()});
    map(device, nodes, JoinStrongest{strength.ref(), joined.as<int>(), true, aggregates});
  }
  const Buffer numbers = Buffer::of<Index>(device, nodes + 1);
  map(device, nodes, MarkRoots{aggregates, numbers.as<Index>()});
  const Index count = scan(numbers, nodes);
  map(device, nodes, NumberAggregates{numbers.as<Index>(), aggregates});
  return {count, result};
}

}  // namespace sparsa::detail
