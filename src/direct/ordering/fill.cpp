// Liu's elimination tree, and the column counts of Gilbert, Ng and Peyton.
#include "direct/ordering/fill.hpp"

#include <numeric>
#include <utility>

#include "core/poll.hpp"

namespace sparsa::detail {
namespace {

/// The parent of each step. That of a root is the number of steps.
std::vector<int> elimination_tree(const Adjacency& graph, const std::vector<int>& order) {
  const int n = graph.size();
  const std::vector<int> step_of = inverse_of(order);
  std::vector<int> parent(n, n);
  std::vector<int> shortcut(n, n);
  for (int step = 0; step < n; ++step) {
    poll_at(step);
    for (const int node : graph.of(order[step])) {
      for (int below = step_of[node]; below < step;) {
        const int next = std::exchange(shortcut[below], step);
        if (next == n) parent[below] = step;
        below = next;
      }
    }
  }
  return parent;
}

/// A tree numbered so that the subtree of j is the run from first[j] to j.
struct Postorder {
  std::vector<int> order;
  std::vector<int> parent;
  std::vector<int> first;
};

Postorder postorder(const std::vector<int>& order, const std::vector<int>& parent) {
  const auto n = static_cast<int>(order.size());
  std::vector<int> size(n + 1, 1);
  for (int step = 0; step < n; ++step) size[parent[step]] += size[step];

  Postorder tree{std::vector<int>(n), std::vector<int>(n), std::vector<int>(n)};
  std::vector<int> place(n + 1, n);
  // The end of the room that is left for each node's children.
  std::vector<int> room(n + 1, n);
  for (int step = n - 1; step >= 0; --step) {
    const int at = place[step] = room[step] = room[parent[step]] - 1;
    room[parent[step]] -= size[step];
    tree.order[at] = order[step];
    tree.parent[at] = place[parent[step]];
    tree.first[at] = at + 1 - size[step];
  }
  return tree;
}

int find_root(std::vector<int>& sets, int node) {
  while (sets[node] != node) node = sets[node] = sets[sets[node]];
  return node;
}

}  // namespace

std::vector<int> inverse_of(const std::vector<int>& order) {
  std::vector<int> inverse(order.size());
  for (int i = 0; i < std::ssize(order); ++i) inverse[order[i]] = i;
  return inverse;
}

// Each row of L is a subtree. It adds 1 at each of its leaves, and takes 1 away where two of them
// meet and above its root, so that the sum over the subtree of j is the length of column j.
Ordering count_fill(const Adjacency& graph, const std::vector<int>& order) {
  const int n = graph.size();
  Postorder tree = postorder(order, elimination_tree(graph, order));
  const std::vector<int> step_of = inverse_of(tree.order);
  std::vector<Index> length(n + 1);
  std::vector<int> last_leaf(n, -1);
  std::vector<int> sets(n + 1);
  std::iota(sets.begin(), sets.end(), 0);
  for (int j = 0; j < n; ++j) {
    poll_at(j);
    if (tree.first[j] == j) ++length[j];
    --length[tree.parent[j]];
    for (const int node : graph.of(tree.order[j])) {
      const int row = step_of[node];
      if (row <= j || last_leaf[row] >= tree.first[j]) continue;
      ++length[j];
      const int previous = std::exchange(last_leaf[row], j);
      if (previous >= 0) --length[find_root(sets, previous)];
    }
    sets[j] = tree.parent[j];
  }

  Ordering counted{std::move(tree.order)};
  for (int j = 0; j < n; ++j) {
    length[tree.parent[j]] += length[j];
    counted.entries += length[j];
    counted.flops += static_cast<double>(length[j] * length[j]);
  }
  return counted;
}

}  // namespace sparsa::detail
