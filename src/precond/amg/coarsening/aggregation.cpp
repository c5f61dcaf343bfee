#include "precond/amg/coarsening/aggregation.hpp"

#include <algorithm>
#include <optional>

#include "device/launch.hpp"
#include "device/primitives.hpp"
#include "precond/amg/coarsening/kernels/aggregation.hpp"
#include "precond/amg/coarsening/roots.hpp"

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
  const HaloPtr& halo = strength.halo;
  const Buffer memory = Buffer::of<unsigned>(nodes.device, 2 * nodes.cols);
  auto* bids = memory.as<unsigned>();
  auto* highest = bids + nodes.cols;
  const auto share = [&](unsigned* items) {
    if (halo) halo->share(items, sizeof(unsigned));
  };
  sweep(nodes.device, extent, OpenBids{s, names_of(halo), aggregates, bids, highest});
  share(bids);
  double undecided = 1;
  for (unsigned round = 1; undecided > 0; ++round) {
    sweep(nodes.device, extent, SpreadBids{s, bids, highest});
    share(highest);
    const SettleBids settle{s, names_of(halo), highest, round, bids};
    undecided = sum_over(halo, reduce(nodes.device, extent, settle).value[0]);
    share(bids);
  }
  sweep(nodes.device, extent, GatherAroundRoots{s, bids, aggregates});
}

}  // namespace

Aggregates aggregate(const Strength& strength) {
  const Device device = strength.nodes->device;
  const Index nodes = strength.nodes->rows;
  const Index with_ghosts = strength.nodes->cols;
  const Buffer result = Buffer::of<int>(device, with_ghosts);
  auto* aggregates = result.as<int>();
  std::optional<Roots> roots;
  if (strength.halo) roots.emplace(strength.halo);
  const auto share = [&](const Buffer& found) {
    if (roots) roots->share(found);
  };
  plant_roots(strength, aggregates);
  share(result);
  {
    const Buffer joined = Buffer::of<int>(device, with_ghosts);
    map(device, nodes, JoinStrongest{strength.ref(), aggregates, false, joined.as<int>()});
    share(joined);
    map(device, nodes, JoinStrongest{strength.ref(), joined.as<int>(), true, aggregates});
    share(result);
  }
  Buffer numbers = Buffer::of<Index>(device, nodes + 1);
  map(device, nodes, MarkRoots{aggregates, numbers.as<Index>()});
  const Index count = scan(numbers, nodes);
  const auto numbering = roots ? roots->extend(numbers, count) : nullptr;
  map(device, with_ghosts, NumberAggregates{numbers.as<Index>(), aggregates});
  return {count, result, numbering};
}

}  // namespace sparsa::detail
