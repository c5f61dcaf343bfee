#include "precond/amg/coarsening/aggregation.hpp"

#include <algorithm>
#include <optional>

#include "device/launch.hpp"
#include "device/primitives.hpp"
#include "precond/amg/coarsening/kernels/aggregation.hpp"
#include "precond/amg/coarsening/roots.hpp"
#include "precond/amg/coarsening/rounds.hpp"

namespace sparsa::detail {

using namespace kernels;

namespace {

/// Starts the aggregates: each root with its neighbours.
void plant_roots(const Strength& strength, int distance, int* aggregates) {
  const Pattern& nodes = *strength.nodes;
  const StrengthRef s = strength.ref();
  Extent extent = nodes.row_extent();
  // Most nodes have nothing to do in most rounds, and each lane costs the same to start.
  extent.lanes = std::max(extent.lanes / 4, 1);
  const HaloPtr& halo = strength.halo;
  const Buffer memory = Buffer::of<unsigned>(nodes.device, distance * nodes.cols);
  auto* bids = memory.as<unsigned>();
  // After the bids come the highest of them within one step, and within two.
  auto* highest = bids + nodes.cols;
  const auto share = [&](unsigned* items) {
    if (halo) halo->share(items, sizeof(unsigned));
  };
  sweep(nodes.device, extent, OpenBids{s, names_of(halo), aggregates, bids, highest});
  share(bids);
  for (int step = 2; step < distance; ++step) {
    copy_bytes(bids + step * nodes.cols, nodes.device, bids, nodes.device,
               nodes.cols * Index{sizeof(unsigned)});
  }
  for (DecisionRounds rounds(nodes.device, halo); !rounds.over();) {
    unsigned* reached = bids;
    for (int step = 1; step < distance; ++step, reached += nodes.cols) {
      sweep(nodes.device, extent, SpreadBids{s, reached, reached + nodes.cols});
      share(reached + nodes.cols);
    }
    rounds.settle(extent, SettleBids{s, names_of(halo), reached, unsigned(rounds.number()), bids});
    share(bids);
  }
  sweep(nodes.device, extent, GatherAroundRoots{s, bids, aggregates});
}

}  // namespace

Aggregates aggregate(const Strength& strength, int distance) {
  const Device device = strength.nodes->device;
  const Index nodes = strength.nodes->rows;
  const Index with_ghosts = strength.nodes->cols;
  Buffer result = Buffer::of<int>(device, with_ghosts);
  std::optional<Roots> roots;
  if (strength.halo) roots.emplace(strength.halo);
  const auto share = [&](const Buffer& found) {
    if (roots) roots->share(found);
  };
  plant_roots(strength, distance, result.as<int>());
  share(result);
  Buffer joined = Buffer::of<int>(device, with_ghosts);
  for (int pass = 1; pass <= distance; ++pass) {
    map(device, nodes,
        JoinStrongest{strength.ref(), result.as<int>(), pass == distance, joined.as<int>()});
    std::swap(result, joined);
    share(result);
  }
  auto* aggregates = result.as<int>();
  Buffer numbers = Buffer::of<Index>(device, nodes + 1);
  map(device, nodes, MarkRoots{aggregates, numbers.as<Index>()});
  const Index count = scan(numbers, nodes);
  const auto numbering = roots ? roots->extend(numbers, count) : nullptr;
  map(device, with_ghosts, NumberAggregates{numbers.as<Index>(), aggregates});
  return {count, result, numbering};
}

}  // namespace sparsa::detail
