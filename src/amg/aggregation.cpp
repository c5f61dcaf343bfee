#include "amg/aggregation.hpp"

#include <algorithm>

#include "amg/knob.hpp"
#include "device/launch.hpp"
#include "device/primitives.hpp"
#include "kernels/amg_aggregation.hpp"

namespace sparsa::detail {

using namespace kernels;

namespace {

/// Starts aggregates at nodes with at least `fewest` neighbours that have none.
void plant_roots(const Strength& strength, bool first, int fewest, int* aggregates) {
  const Pattern& nodes = *strength.nodes;
  const StrengthRef s = strength.ref();
  Extent extent = nodes.row_extent();
  // Most nodes have nothing to do in most rounds, and each lane costs the same to start.
  extent.lanes = std::max(extent.lanes / int(knob("K_MISLANES", 4)), 1);
  const Buffer memory = Buffer::of<unsigned>(nodes.device, 2 * nodes.rows);
  auto* bids = memory.as<unsigned>();
  auto* highest = bids + nodes.rows;
  sweep(nodes.device, extent, OpenBids{s, first, fewest, aggregates, bids, highest});
  for (unsigned round = 1;; ++round) {
    sweep(nodes.device, extent, SpreadBids{s, bids, highest});
    if (reduce(nodes.device, extent, SettleBids{s, highest, round, bids}).value[0] == 0) break;
  }
  sweep(nodes.device, extent, GatherAroundRoots{s, bids, aggregates});
}

}  // namespace

Aggregates aggregate(const Strength& strength, bool fill_gaps) {
  const Device device = strength.nodes->device;
  const Index nodes = strength.nodes->rows;
  const Buffer result = Buffer::of<int>(device, nodes);
  auto* aggregates = result.as<int>();
  plant_roots(strength, true, 1, aggregates);
  if (fill_gaps) {
    const double degree = strength.strong_connections / static_cast<double>(nodes);
    plant_roots(strength, false, std::max(2, static_cast<int>(knob("K_FEWEST", 0.5) * degree + 0.5)),
                aggregates);
  }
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
