#include "direct/symbolic/ordered_graph.hpp"

#include <algorithm>

#include "device/launch.hpp"
#include "device/primitives.hpp"
#include "direct/ordering/kernels/compression.hpp"

namespace sparsa::detail {
namespace {

/// Moving the top to the end changes no fill, since no vertex passes one of its neighbours.
void put_domains_first(const EliminationOrder& order, OrderedGraph& result) {
  const auto size = static_cast<int>(order.vertices.size());
  int* placed = result.originals.as<int>();
  int next = 0;
  for (const StepRange domain : order.domains) {
    result.parts.push_back({next, next + domain.end - domain.begin});
    next = result.parts.back().end;
  }
  result.parts.push_back({next, size});
  const int* given = order.vertices.data();
  parallel_for(std::ssize(order.domains), [&](Index i) {
    std::copy(given + order.domains[i].begin, given + order.domains[i].end,
              placed + result.parts[i].begin);
  });
  int* top = placed + next;
  int gap = 0;
  for (const StepRange domain : order.domains) {
    top = std::copy(given + gap, given + domain.begin, top);
    gap = domain.end;
  }
  std::copy(given + gap, given + size, top);
}

/// Neighbouring domains are joined until they are worth a task.
void join_small_domains(std::vector<StepRange>& parts) {
  constexpr int least = 2048;
  std::vector<StepRange> joined;
  for (std::size_t i = 0; i + 1 < parts.size(); ++i) {
    if (joined.empty() || joined.back().end - joined.back().begin >= least) {
      joined.push_back(parts[i]);
    } else {
      joined.back().end = parts[i].end;
    }
  }
  if (joined.size() < 2) {
    parts = {{0, parts.back().end}};
  } else {
    joined.push_back(parts.back());
    parts = std::move(joined);
  }
}

}  // namespace

OrderedGraph apply_order(const Graph& graph, bool weighted, const EliminationOrder& order,
                         int kept) {
  const Device device = graph.device();
  const Pattern& edges = *graph.edges;
  OrderedGraph result;
  result.kept = kept;
  result.originals = Buffer::of<int>(Device(), edges.rows);
  put_domains_first(order, result);
  join_small_domains(result.parts);

  const Buffer vertices = result.originals.on(device);
  const Buffer places = Buffer::of<int>(device, edges.rows);
  const Buffer offsets = Buffer::of<Index>(device, edges.rows + 1);
  const Buffer neighbours = Buffer::of<int>(device, edges.nnz);
  map(device, edges.rows,
      kernels::PlaceVertices{edges.ref(), vertices.as<int>(), places.as<int>(),
                             offsets.as<Index>()});
  scan(offsets, edges.rows);
  sweep(device, edges.row_extent(),
        kernels::PlaceEdges{edges.ref(), vertices.as<int>(), places.as<int>(), offsets.as<Index>(),
                            neighbours.as<int>()});
  result.offsets = offsets.on(Device());
  result.neighbours = neighbours.on(Device());
  if (weighted) {
    const Buffer weights = Buffer::of<int>(device, edges.rows);
    map(device, edges.rows,
        kernels::LookUpOrOne{graph.weights.as<int>(), vertices.as<int>(), weights.as<int>()});
    result.weights = weights.on(Device());
  }
  return result;
}

}  // namespace sparsa::detail
