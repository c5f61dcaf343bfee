// Times here are rough models, in seconds. None depends on the machine or its threads, so that the
// same pattern always gets the same order.
#include "direct/symbolic/order_choice.hpp"

#include <algorithm>
#include <cmath>

#include "core/poll.hpp"
#include "direct/ordering/device/dissection.hpp"
#include "direct/ordering/host/dissection.hpp"
#include "direct/ordering/host/minimum_degree.hpp"

namespace sparsa::detail {
namespace {

/// On one thread.
double minimum_degree_time(const Pattern& edges) {
  return 1e-7 * static_cast<double>(edges.rows) + 7e-8 * static_cast<double>(edges.nnz);
}
double dissection_time(const Pattern& edges) {
  return 1.3e-6 * static_cast<double>(edges.rows) + 1.3e-7 * static_cast<double>(edges.nnz);
}
constexpr double flops_of_thread = 3e10;

/// The most pivots on a path to a root, which are eliminated one after another.
int longest_path(const EliminationTree& tree) {
  std::vector<int> below(tree.graph.size());
  int longest = 0;
  for (int vertex = 0; vertex < tree.graph.size() - tree.graph.kept; ++vertex) {
    const int path = below[vertex] + tree.graph.weight(vertex);
    const int parent = tree.parents.as<int>()[vertex];
    if (parent >= 0) below[parent] = std::max(below[parent], path);
    longest = std::max(longest, path);
  }
  return longest;
}

double factoring_time(const EliminationTree& tree, Processor target) {
  if (target == Processor::cpu) return tree.cost.flops / flops_of_thread;
  // Each solve walks that path again, twice.
  return tree.cost.flops / 5e12 + 6e-6 * longest_path(tree);
}

/// Hubs, as in circuits and networks, often favour minimum degree.
bool has_hubs(const Pattern& edges) {
  return static_cast<double>(edges.longest_row) > 8 * edges.mean_row() + 16;
}

/// The largest level of a breadth-first search, by vertices and by weight.
std::pair<int, Index> widest_level(const HostGraph& graph) {
  std::vector<char> seen(graph.size);
  std::vector<int> queue(Index{graph.size} + 1);
  std::pair<int, Index> widest;
  for (int seed = 0, next = 0, end = 0; end < graph.size; ++seed) {
    if (std::exchange(seen[seed], 1) == 0) queue[end++] = seed;
    while (next < end) {
      std::pair<int, Index> level{end - next, 0};
      for (const int level_end = end; next < level_end; ++next) {
        poll_at(next);
        level.second += graph.weights[queue[next]];
        for (const int neighbour : graph.around(queue[next])) {
          queue[end] = neighbour;
          end += 1 - std::exchange(seen[neighbour], 1);
        }
      }
      widest = std::max(widest, level);
    }
  }
  return widest;
}

/// Whether the graph is a mesh so large that minimum degree would be run only to be discarded.
bool is_heavy_mesh(const Graph& graph) {
  const Pattern& edges = *graph.edges;
  if (minimum_degree_time(edges) < 0.015 || has_hubs(edges) || edges.mean_row() < 3) return false;
  const auto [vertices, weight] = widest_level(host_view(graph));
  // Levels that grow faster than surfaces in space are no guide to separators.
  if (vertices > 8 * std::pow(graph.size(), 2.0 / 3)) return false;
  // A plane mesh factors cheaply in either order, but minimum degree has only one thread.
  if (graph.size() > 1000000 && vertices > 0.25 * std::sqrt(graph.size())) return true;
  return 6 * std::pow(weight, 3) / flops_of_thread > 2 * dissection_time(edges);
}

class OrderChoice {
 public:
  OrderChoice(const CompressedGraph& compressed, int kept, Processor target)
      : compressed_(compressed),
        core_(sparse_core(compressed.graph, kept)),
        kept_(kept),
        target_(target) {}

  EliminationTree choose() const {
    const Pattern& edges = *core_.graph.edges;
    const bool on_gpu = !edges.device.is_cpu() && minimum_degree_time(edges) > 0.015 &&
                        edges.nnz < kernels::largest_int - kernels::subgroup_size;
    if (on_gpu) {
      EliminationTree dissected = counted(dissect_on_device(core_.graph));
      const bool irregular = has_hubs(edges) || edges.mean_row() < 3;
      if (!irregular || !may_repay(dissected, minimum_degree_time(edges))) return dissected;
      return cheaper(std::move(dissected), counted(minimum_degree(core_on_host())));
    }
    const Graph graph = core_on_host();
    if (is_heavy_mesh(graph)) return counted(dissect_on_host(graph));
    EliminationTree greedy = counted(minimum_degree(graph));
    // On the CPU, threads speed up the factorisation as they do the dissection.
    const double threads = target_ == Processor::cpu ? 1 : 4;
    if (!may_repay(greedy, 1e-3 + dissection_time(edges) / threads)) return greedy;
    return cheaper(std::move(greedy), counted(dissect_on_host(graph)));
  }

 private:
  Graph core_on_host() const {
    return {pattern_on(core_.graph.edges, Device()), core_.graph.weights.on(Device())};
  }

  /// Another order may halve the cost.
  bool may_repay(const EliminationTree& tree, double ordering_time) const {
    return factoring_time(tree, target_) > 2 * ordering_time;
  }

  EliminationTree cheaper(EliminationTree first, EliminationTree second) const {
    return factoring_time(second, target_) < factoring_time(first, target_) ? std::move(second)
                                                                            : std::move(first);
  }

  EliminationTree counted(EliminationOrder order) const {
    const std::vector<int>& originals = core_.originals;
    if (!originals.empty()) {
      for (int& vertex : order.vertices) vertex = originals[vertex];
      order.vertices.insert(order.vertices.end(), originals.begin() + core_.graph.size(),
                            originals.end());
    }
    const auto weighted = static_cast<bool>(compressed_.vertex_of_row);
    return count_elimination(apply_order(compressed_.graph, weighted, order, kept_));
  }

  const CompressedGraph& compressed_;
  SparseCore core_;
  int kept_;
  Processor target_;
};

}  // namespace

EliminationTree choose_order(const CompressedGraph& compressed, int kept, Processor target) {
  return OrderChoice(compressed, kept, target).choose();
}

}  // namespace sparsa::detail
