#include "amg/aggregation.hpp"

#include <algorithm>

#include "device/launch.hpp"
#include "device/primitives.hpp"
#include "kernels/amg_aggregation.hpp"

namespace sparsa::detail {

using namespace kernels;

namespace {

/// Starts the aggregates: each root with its neighbours.
void plant_roots(const Strength& strength, int* aggregates) {
  const Pattern& nodes = *strength.nodes;
  const StrengthRef s = strength.ref();
  Extent extent = nodes.row_extent();
  // Most nodes have nothing to do in most rounds, and each lane costs the same to start.
  extent.lanes = std::max(extent.lanes / 4, 1);
  const Buffer memory = Buffer::of<unsigned>(nodes.device, 2 * nodes.rows);
  auto* bids = memory.as<unsigned>();
  auto* highest = bids + nodes.rows;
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
  const Buffer result = Buffer::of<int>(device, nodes);
  auto* aggregates = result.as<int>();
  plant_roots(strength, aggregates);
  {
    const Buffer joined = Buffer::of<int>(device, nodes);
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
