#include "precond/amg/coarsening/aggregation.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "device/launch.hpp"
#include "device/primitives.hpp"
#include "precond/amg/coarsening/kernels/aggregation.hpp"
#include "precond/amg/coarsening/roots.hpp"

namespace sparsa::detail {

using namespace kernels;

namespace {

/// The round by which all nodes bid. In the first, about one does among those that a root rules
/// out.
int last_stage_for(const Strength& strength, int distance) {
  const auto nodes = static_cast<double>(sum_over(strength.halo, strength.nodes->rows));
  const double ruled_out = strength.strong_connections / nodes * (distance > 2 ? 9 : 4);
  return static_cast<int>(std::clamp(std::round(std::log(ruled_out) / std::log(3)), 1.0, 6.0));
}

/// Starts the aggregates: each root with its neighbours. The rounds are counted beforehand, so a
/// GPU never waits. The few nodes that they leave undecided join their neighbours.
void plant_roots(const Strength& strength, int distance, int* aggregates) {
  constexpr int rounds_for_losers = 2;
  const Pattern& nodes = *strength.nodes;
  const Device device = nodes.device;
  const StrengthRef s = strength.ref();
  const HaloPtr& halo = strength.halo;
  const Buffer standing = Buffer::of<std::uint8_t>(device, nodes.cols);
  const Buffer claims = Buffer::of<int>(device, nodes.cols).fill(unclaimed_byte);
  const auto merge_claims = [&] {
    if (!halo) return;
    halo->lower_at_owners(claims.as<int>());
    halo->share(claims.as(), sizeof(int));
  };

  Extent rows = nodes.row_extent();
  // Short runs keep a small level's bidders from waiting for one another.
  const auto run = static_cast<int>(
      std::clamp<Index>(device.is_cpu() ? nodes.rows : nodes.rows >> 15, 2, BidRound::longest_run));
  const Extent runs{.rows = (nodes.rows + run - 1) / run,
                    .lanes = std::max(rows.lanes, 4),
                    .cost = run + rows.cost};
  rows.lanes = std::max(rows.lanes / 4, 1);

  const int last_stage = last_stage_for(strength, distance);
  sweep(device, rows,
        OpenBids{s, names_of(halo), last_stage, aggregates, standing.as<std::uint8_t>()});
  for (int round = 0; round <= last_stage + rounds_for_losers; ++round) {
    const BidRound now{
        s, names_of(halo), nodes.rows, run, round, standing.as<std::uint8_t>(), claims.as<int>()};
    sweep(device, runs, PlaceBids{now});
    merge_claims();
    sweep(device, runs, SettleBids{now, distance > 2});
    merge_claims();
  }
  share(halo, standing, sizeof(std::uint8_t));
  sweep(device, rows, GatherAroundRoots{s, standing.as<std::uint8_t>(), aggregates});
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
  for (int pass = 1; pass <= distance; ++pass) {
    const Buffer joined = Buffer::of<int>(device, with_ghosts);
    map(device, nodes,
        JoinStrongest{strength.ref(), result.as<int>(), pass == distance, joined.as<int>()});
    result = joined;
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
