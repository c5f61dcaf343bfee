#include "direct/symbolic/amalgamation.hpp"

#include <algorithm>
#include <cmath>

#include "core/poll.hpp"

namespace sparsa::detail {
namespace {

Index zeros_of_merge(const Amalgamator::Cluster& child, const Amalgamator::Cluster& parent) {
  return Index{child.pivots} * (parent.pivots + parent.updates - child.updates);
}

bool merge_pays(const Amalgamator::Cluster& child, const Amalgamator::Cluster& parent, Index added,
                const Relaxation& relaxation) {
  constexpr int long_chain = 32;
  constexpr Index entries_per_zero = 32;
  const int pivots = child.pivots + parent.pivots;
  if (child.height >= long_chain && child.height + 1 == parent.height &&
      pivots <= relaxation.chain_pivots && added <= Index{2} * child.pivots * parent.pivots) {
    return true;
  }
  const double lengths = double(pivots) + parent.updates + child.updates;
  const double saved =
      relaxation.per_node + relaxation.per_update * child.updates * double(child.updates);
  if (double(added) * lengths > saved) return false;
  return added <= relaxation.zeros || (added + child.zeros + parent.zeros) * entries_per_zero <=
                                          FactorCost::of(pivots, parent.updates).entries;
}

}  // namespace

StepRange eliminated_part(const OrderedGraph& graph, Index part) {
  return {graph.parts[part].begin, std::min(graph.parts[part].end, graph.size() - graph.kept)};
}

Relaxation relaxation_for(const EliminationTree& tree, Processor target) {
  Relaxation relaxation = target == Processor::cpu ? Relaxation{600, 24, 0, 16} : Relaxation{2e4, 96, 0, 48};
  relaxation.zeros = tree.cost.entries / (6 * Index{tree.graph.size()} + 1) + 4;
  return relaxation;
}

std::span<const Amalgamator::Cluster> Amalgamator::merge(const EliminationTree& tree,
                                                         StepRange part,
                                                         const Relaxation& relaxation) {
  const int size = part.end - part.begin;
  const int* parents = tree.parents.as<int>() + part.begin;
  const int* updates = tree.updates.as<int>() + part.begin;
  clusters_.resize(size);
  heads_.resize(size);
  for (int i = size - 1; i >= 0; --i) {
    poll_at(i + 1);
    const int parent = parents[i] >= 0 && parents[i] < part.end ? parents[i] - part.begin : -1;
    Cluster& cluster = clusters_[i] = {parent, tree.graph.weight(part.begin + i), updates[i]};
    heads_[i] = i;
    if (parent < 0) continue;
    Cluster& head = clusters_[heads_[parent]];
    if (!clusters_[parent].continued &&
        updates[i] == updates[parent] + tree.graph.weight(parents[i])) {
      clusters_[parent].continued = cluster.merged = true;
      heads_[i] = heads_[parent];
      head.pivots += cluster.pivots;
    } else {
      cluster.next_sibling = std::exchange(head.first_child, i);
    }
  }
  for (int i = 0; i < size; ++i) {
    poll_at(i + 1);
    if (clusters_[i].first_child >= 0) take_children(clusters_[i], relaxation);
  }
  return clusters_;
}

void Amalgamator::take_children(Cluster& cluster, const Relaxation& relaxation) {
  children_.clear();
  for (int i = cluster.first_child; i >= 0; i = clusters_[i].next_sibling) {
    cluster.height = std::max(cluster.height, clusters_[i].height + 1);
    children_.emplace_back(zeros_of_merge(clusters_[i], cluster), i);
  }
  // Each merge makes the next dearer, so the cheapest go first.
  std::ranges::sort(children_);
  for (const auto& entry : children_) {
    Cluster& child = clusters_[entry.second];
    const Index added = zeros_of_merge(child, cluster);
    if (!merge_pays(child, cluster, added, relaxation)) continue;
    child.merged = true;
    cluster.pivots += child.pivots;
    cluster.zeros += child.zeros + added;
  }
}

}  // namespace sparsa::detail
