#include "direct/symbolic/amalgamation.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/poll.hpp"
#include "device/cpu/parallel.hpp"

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

/// Tries limits around the given one on a few domains, and returns the loosest whose zeros, over
/// the whole graph, would stay within the budget.
Index fitted_limit(const EliminationTree& tree, const Relaxation& guess, double budget) {
  constexpr std::array factors{0.75, 1.0, 1.25, 1.6, 2.0, 2.8, 4.0, 6.0};
  const Index domains = tree.graph.domains();
  const Index samples = std::clamp<Index>(domains / 32, 1, 4);
  const auto sample = [&](Index i) {
    return tree.graph.parts[domains * (2 * i + 1) / (2 * samples)];
  };
  const auto limit = [&](Index i) { return static_cast<Index>(factors[i] * double(guess.zeros)); };
  std::vector<Index> zeros(factors.size() * samples);
  std::vector<Amalgamator> spaces(thread_count());
  parallel_for(std::ssize(zeros), [&](Index i) {
    Relaxation trial = guess;
    trial.zeros = limit(i / samples);
    Index sum = 0;
    for (const auto& cluster : spaces[thread_number()].merge(tree, sample(i % samples), trial)) {
      sum += cluster.merged ? 0 : cluster.zeros;
    }
    zeros[i] = sum;
  });
  double share = 0;
  for (Index i = 0; i < samples; ++i) {
    share += double(sample(i).end - sample(i).begin) / tree.graph.top().begin;
  }
  Index chosen = std::ssize(factors) - 1;
  for (; chosen > 0; --chosen) {
    const auto first = zeros.begin() + chosen * samples;
    if (std::accumulate(first, first + samples, 0.0) <= share * budget) break;
  }
  return limit(chosen);
}

}  // namespace

StepRange eliminated_part(const OrderedGraph& graph, Index part) {
  return {graph.parts[part].begin, std::min(graph.parts[part].end, graph.size() - graph.kept)};
}

Relaxation relaxation_for(const EliminationTree& tree, Processor target) {
  const bool on_cpu = target == Processor::cpu;
  Relaxation relaxation = on_cpu ? Relaxation{600, 24, 0, 16} : Relaxation{2e4, 96, 0, 48};
  const double negligible = on_cpu ? 1e5 : 5e5;
  const double budget = std::max(0.075 * static_cast<double>(tree.cost.entries), negligible);
  // Most merges add much less than the limit, and most vertices merge for nothing.
  relaxation.zeros = static_cast<Index>(2.3 * budget / std::max(tree.graph.size(), 1)) + 2;
  if (tree.graph.domains() >= 8) relaxation.zeros = fitted_limit(tree, relaxation, budget);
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
