#include "precond/incomplete/flow.hpp"

#include <algorithm>

#include "comm/halo.hpp"
#include "core/poll.hpp"
#include "precond/incomplete/kernels/flow.hpp"
#include "precond/row_sizes.hpp"

namespace sparsa::detail {
namespace {

constexpr Index flow_samples = 128;
/// The least common multiple of the sizes of nodes.
constexpr Index multiple_of_sizes = 720720;
/// Upwind differences have this much at a cell Peclet number of some hundreds.
constexpr double most_diffusion = 0.15;
/// Weaker couplings fade within a few cells, in any order. Only some of an element's rows reach its
/// inflow faces.
constexpr double least_reach_of_cells = 0.9;
constexpr double least_reach_of_elements = 0.2;

/// Kahn's topological sort. Where a cycle stops it, it takes the node that has waited longest since
/// the first of its inflows, so that the cut grows across the streamlines as one front.
class FlowSort {
 public:
  FlowSort(const Pattern& graph, const bool* downstream)
      : graph_(graph.ref()),
        downstream_(downstream),
        levels_(graph.rows, -1),
        inflows_(graph.rows) {
    for (Index p = 0; p < graph.nnz; ++p) inflows_[graph_.columns[p]] += downstream[p] ? 1 : 0;
    for (int node = 0; node < graph.rows; ++node) {
      if (inflows_[node] == 0) ready_.push_back(node);
    }
  }

  FlowOrder run(Device device) {
    FlowOrder order;
    std::size_t next_ready = 0;
    std::size_t next_reached = 0;
    int next_other = 0;
    for (Index placed = 0; placed < std::ssize(levels_);) {
      const bool free = next_ready < ready_.size();
      const int node = free                             ? ready_[next_ready++]
                       : next_reached < reached_.size() ? reached_[next_reached++]
                                                        : next_other++;
      if (levels_[node] >= 0) continue;
      poll_at(placed++);
      order.recirculates = order.recirculates || !free;
      order.groups.count = std::max(order.groups.count, place(node) + 1);
    }
    order.groups.group = upload(levels_, device);
    return order;
  }

 private:
  /// Returns its level.
  int place(int node) {
    int level = 0;
    for (Index p = graph_.begin(node); p < graph_.end(node); ++p) {
      const int other = graph_.columns[p];
      level = std::max(level, levels_[other] + 1);
      if (downstream_[p] && levels_[other] < 0) {
        (--inflows_[other] == 0 ? ready_ : reached_).push_back(other);
      }
    }
    return levels_[node] = level;
  }

  kernels::PatternRef graph_;
  const bool* downstream_;
  std::vector<int> levels_;
  /// From nodes that are not yet placed.
  std::vector<int> inflows_;
  std::vector<int> ready_;
  std::vector<int> reached_;
};

}  // namespace

FlowSurvey survey_flow(MatrixView a, Index first_row, const HaloPtr& halo) {
  using kernels::FlowTally;
  using kernels::largest_node;
  const Buffer tallies = Buffer::of<FlowTally>(a.pattern.device, largest_node).fill(0);
  with_scalar(a.values.dtype, [&]<class T>(T) {
    map(a.pattern.device, a.pattern.rows > 0 ? flow_samples : 0,
        kernels::SampleFlow<T>{a.ref<T>(), static_cast<int>(a.pattern.rows),
                               static_cast<int>(first_row % multiple_of_sizes),
                               tallies.as<FlowTally>()});
  });
  std::vector<double> sums;
  for (const FlowTally& each : fetch(tallies.as<FlowTally>(), a.pattern.device, largest_node)) {
    for (const int sum : {each.rows, each.filled, each.reaching, each.returning})
      sums.push_back(sum);
  }
  combine(halo, sums.data(), std::ssize(sums), std::ssize(sums));
  for (int size = 1; size <= largest_node; ++size) {
    const auto [rows, filled, reaching, returning] =
        std::tie(sums[4 * size - 4], sums[4 * size - 3], sums[4 * size - 2], sums[4 * size - 1]);
    const double least_reach = size == 1 ? least_reach_of_cells : least_reach_of_elements;
    if (filled > 0.5 * rows && reaching > least_reach * rows &&
        returning <= most_diffusion * reaching) {
      return {size, returning / reaching};
    }
  }
  return {};
}

FlowOrder order_by_flow(const Matrix& a, const NodeGraph& graph) {
  const RowSizes sizes(a);
  sizes.measure(a);
  const Buffer marks = Buffer::of<bool>(a.device(), graph.pattern->nnz);
  with_scalar(a.dtype, [&]<class T>(T) {
    sweep(a.device(), graph.pattern->row_extent(),
          kernels::MarkDownstream<T>{a.ref<T>(), sizes.diagonal.as<T>(), sizes.beside.as<double>(),
                                     graph.nodes, graph.pattern->ref(), marks.as<bool>()});
  });
  const PatternPtr edges = pattern_on(graph.pattern, Device());
  const Buffer downstream = marks.on(Device());
  return FlowSort(*edges, downstream.as<bool>()).run(a.device());
}

double backflow(const Matrix& a, kernels::NodeRuns nodes, const RowGroups& groups) {
  return with_scalar(a.dtype, [&]<class T>(T) {
    using Measure = kernels::MeasureBackflow<T>;
    const auto found = reduce(a.device(), a.pattern->row_extent(),
                              Measure{a.ref<T>(), nodes, groups.group.as<int>()});
    return found.value[Measure::backward] / std::max(found.value[Measure::rows], 1.0);
  });
}

}  // namespace sparsa::detail
