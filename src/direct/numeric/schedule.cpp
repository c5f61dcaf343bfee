#include "direct/numeric/schedule.hpp"

#include <algorithm>
#include <numeric>

#include "device/cpu/parallel.hpp"

namespace sparsa::detail {
namespace {

/// In multiplications. A task must end soon after Ctrl-C, and be worth waking a thread for.
constexpr double dearest_task = 2e9;
constexpr double cheapest_task = 1e6;
/// Smaller fronts gain nothing from several threads.
constexpr int shared_front = 400;

std::vector<double> subtree_costs(const std::vector<Supernode>& nodes) {
  std::vector<double> costs(nodes.size());
  for (auto i = std::ssize(nodes) - 1; i >= 0; --i) {
    const Supernode& node = nodes[i];
    const double size = node.pivots + node.updates;
    // Moving an entry takes as long as many multiplications.
    costs[i] += front_cost(node.pivots, node.updates) + 20 * size * size + 2000;
    if (node.parent >= 0) costs[node.parent] += costs[i];
  }
  return costs;
}

/// A chain of small fronts stays in one task, however dear it is.
std::vector<char> fronts_above_tasks(const std::vector<Supernode>& nodes,
                                     const std::vector<double>& costs, double limit) {
  std::vector<char> above(nodes.size());
  for (auto i = std::ssize(nodes) - 1; i >= 0; --i) {
    const Supernode& node = nodes[i];
    if (costs[i] <= limit) continue;
    const auto first = costs.begin() + node.first_child;
    const double beside = node.children == 0 ? 0
                                             : std::reduce(first, first + node.children) -
                                                   *std::max_element(first, first + node.children);
    if (beside > limit / 8 || node.pivots + node.updates >= shared_front) above[i] = 1;
    if (above[i] != 0 && node.parent >= 0) above[node.parent] = 1;
  }
  return above;
}

FrontSchedule::Task in_postorder(const std::vector<Supernode>& nodes, FrontSchedule::Task pending) {
  FrontSchedule::Task task;
  while (!pending.empty()) {
    const FrontSchedule::Visit visit = task.emplace_back(pending.back());
    pending.pop_back();
    for (int c = 0; c < nodes[visit.front].children; ++c) {
      pending.push_back({nodes[visit.front].first_child + c, visit.depth + 1, false});
    }
  }
  std::ranges::reverse(task);
  return task;
}

}  // namespace

FrontSchedule schedule_fronts(const AssemblyTree& tree, int threads) {
  FrontSchedule schedule;
  const int depths = static_cast<int>(tree.levels.size()) - 1;
  if (threads == 0) {
    for (int depth = 0; depth < depths; ++depth) {
      auto& level = schedule.levels.emplace_back(tree.levels[depth + 1] - tree.levels[depth]);
      std::iota(level.begin(), level.end(), tree.levels[depth]);
    }
    return schedule;
  }

  const std::vector<double> costs = subtree_costs(tree.nodes);
  const double total = std::reduce(costs.begin(), costs.begin() + tree.levels[1]);
  const double limit = std::clamp(total / (8 * threads), cheapest_task, dearest_task);
  const std::vector<char> above = fronts_above_tasks(tree.nodes, costs, limit);
  std::vector<std::pair<double, FrontSchedule::Task>> groups;
  for (int depth = 0; depth < depths; ++depth) {
    std::vector<int> level;
    for (int i = tree.levels[depth]; i < tree.levels[depth + 1]; ++i) {
      if (above[i] != 0) {
        level.push_back(i);
      } else if (const int parent = tree.nodes[i].parent; parent < 0 || above[parent] != 0) {
        if (groups.empty() || groups.back().first + costs[i] > limit) groups.emplace_back();
        groups.back().first += costs[i];
        groups.back().second.push_back({i, depth, true});
      }
    }
    if (level.empty()) break;
    schedule.levels.push_back(std::move(level));
  }
  std::ranges::stable_sort(groups, std::greater(), [](const auto& group) { return group.first; });
  schedule.tasks.resize(groups.size());
  parallel_for(std::ssize(groups), [&](Index i) {
    schedule.tasks[i] = in_postorder(tree.nodes, std::move(groups[i].second));
  });
  return schedule;
}

}  // namespace sparsa::detail
