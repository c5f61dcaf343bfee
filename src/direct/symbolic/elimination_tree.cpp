// Liu's algorithm finds the tree, and that of Gilbert, Ng and Peyton the counts. Each domain is
// done alone. To the top, a tree of a domain is then a star: from its parent to all else that it
// reaches.
#include "direct/symbolic/elimination_tree.hpp"

#include <algorithm>
#include <numeric>

#include "core/poll.hpp"
#include "device/cpu/parallel.hpp"

namespace sparsa::detail {
namespace {

struct StarEdge {
  int centre;
  int end;
};

/// One thread's work space. Its arrays are indexed from the start of the part in hand.
class PartCounter {
 public:
  /// around(vertex, visit) visits neighbours, which are in the part or, for a domain, in the top.
  template <class Around>
  FactorCost count(EliminationTree& tree, StepRange part, const Around& around,
                   std::vector<StarEdge>& stars) {
    const int size = part.end - part.begin;
    int* parents = tree.parents.as<int>() + part.begin;
    int* updates = tree.updates.as<int>() + part.begin;
    find_parents(part, around, parents);
    find_postorder(size, parents);
    find_updates(tree.graph, part, around, parents, updates, stars);
    FactorCost cost;
    const int eliminated = std::min(part.end, tree.graph.size() - tree.graph.kept);
    for (int vertex = part.begin; vertex < eliminated; ++vertex) {
      cost += FactorCost::of(tree.graph.weight(vertex), updates[vertex - part.begin]);
    }
    return cost;
  }

 private:
  template <class Around>
  void find_parents(StepRange part, const Around& around, int* parents) {
    ancestors_.resize(part.end - part.begin);
    int* ancestors = ancestors_.data();
    for (int i = 0; i < part.end - part.begin; ++i) {
      poll_at(i + 1);
      parents[i] = -1;
      ancestors[i] = i;
      around(part.begin + i, [&](int neighbour) {
        for (int k = neighbour - part.begin; k < i;) {
          const int next = std::exchange(ancestors[k], i);
          if (next == k) parents[k] = i;
          k = next == k ? i : next;
        }
      });
    }
  }

  /// Leaves the first place of each subtree in `firsts_`.
  void find_postorder(int size, const int* parents) {
    firsts_.assign(size, 1);
    postorder_.resize(size);
    for (int i = 0; i < size; ++i) {
      if (parents[i] >= 0) firsts_[parents[i]] += firsts_[i];
    }
    // Each holds its subtree's size, and then the end of the room that is left for its children.
    int roots = size;
    for (int i = size - 1; i >= 0; --i) {
      int& room = parents[i] >= 0 ? firsts_[parents[i]] : roots;
      const int place = room - 1;
      room -= firsts_[i];
      postorder_[place] = i;
      firsts_[i] = place;
    }
  }

  int set_of(int i) {
    while (ancestors_[i] != i) i = ancestors_[i] = ancestors_[ancestors_[i]];
    return i;
  }

  /// A row adds its weight at each earlier neighbour, and takes it back where their paths meet and
  /// at itself. Sums over subtrees are then the counts. It also makes `parents` global.
  template <class Around>
  void find_updates(const OrderedGraph& graph, StepRange part, const Around& around, int* parents,
                    int* updates, std::vector<StarEdge>& stars) {
    const int size = part.end - part.begin;
    const int top = graph.top().begin;
    std::iota(ancestors_.begin(), ancestors_.end(), 0);
    std::fill_n(updates, size, 0);
    latest_.assign(size, -1);
    if (part.begin < top) latest_in_top_.resize(graph.size() - top, -1);
    int tree_begin = part.begin;
    for (int place = 0; place < size; ++place) {
      poll_at(place + 1);
      const int i = postorder_[place];
      const int vertex = part.begin + i;
      const int first = part.begin + firsts_[i];
      const int now = part.begin + place;
      int sum = latest_[i] >= 0 ? updates[i] - graph.weight(vertex) : updates[i];
      around(vertex, [&](int row) {
        if (row < vertex) return;
        const bool outside = row >= part.end;
        const int latest =
            std::exchange(outside ? latest_in_top_[row - top] : latest_[row - part.begin], now);
        if (latest >= first && latest <= now) return;
        const int weight = graph.weight(row);
        sum += weight;
        if (latest >= tree_begin && latest < now) {
          updates[set_of(postorder_[latest - part.begin])] -= weight;
        } else if (outside) {
          reached_.push_back(row);
        }
      });
      updates[i] = sum;
      if (parents[i] >= 0) {
        updates[parents[i]] += sum;
        ancestors_[i] = parents[i];
        parents[i] += part.begin;
      } else {
        parents[i] = close_star(stars);
        tree_begin = now + 1;
      }
    }
  }

  /// Returns the parent of the tree that has just ended.
  int close_star(std::vector<StarEdge>& stars) {
    if (reached_.empty()) return -1;
    const int centre = std::ranges::min(reached_);
    for (const int row : reached_) {
      if (row != centre) stars.push_back({centre, row});
    }
    reached_.clear();
    return centre;
  }

  std::vector<int> ancestors_;
  std::vector<int> firsts_;
  std::vector<int> postorder_;
  /// For each row, when in the postorder a neighbour last reached it, counted over all parts.
  std::vector<int> latest_;
  std::vector<int> latest_in_top_;
  std::vector<int> reached_;
};

/// The stars' edges, listed at both ends.
class StarLists {
 public:
  StarLists(StepRange top, const std::vector<std::vector<StarEdge>>& stars)
      : top_(top.begin), offsets_(Index{top.end} - top.begin + 2) {
    const auto each_end = [&](const auto& visit) {
      for (const auto& edges : stars) {
        poll();
        for (const StarEdge edge : edges) {
          visit(edge.centre - top_, edge.end);
          visit(edge.end - top_, edge.centre);
        }
      }
    };
    each_end([&](Index i, int) { ++offsets_[i + 2]; });
    std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
    ends_.resize(offsets_.back());
    each_end([&](Index i, int end) { ends_[offsets_[i + 1]++] = end; });
  }

  std::span<const int> around(int vertex) const {
    return {ends_.data() + offsets_[vertex - top_], ends_.data() + offsets_[vertex - top_ + 1]};
  }

 private:
  int top_;
  std::vector<Index> offsets_;
  std::vector<int> ends_;
};

}  // namespace

EliminationTree count_elimination(OrderedGraph ordered) {
  const int size = ordered.size();
  EliminationTree tree{
      std::move(ordered), Buffer::of<int>(Device(), size), Buffer::of<int>(Device(), size), {}};
  const OrderedGraph& graph = tree.graph;
  const StepRange top = graph.top();
  const auto in_graph = [&](int vertex, const auto& visit) {
    for (const int neighbour : graph.around(vertex)) visit(neighbour);
  };
  std::vector<StarEdge> none;
  if (graph.domains() == 0) {
    tree.cost = PartCounter().count(tree, top, in_graph, none);
    return tree;
  }

  std::vector<PartCounter> counters(thread_count());
  std::vector<std::vector<StarEdge>> stars(graph.domains());
  std::vector<FactorCost> costs(graph.domains());
  parallel_for(graph.domains(), [&](Index i) {
    costs[i] = counters[thread_number()].count(tree, graph.parts[i], in_graph, stars[i]);
  });
  const StarLists lists(top, stars);
  const auto in_top = [&](int vertex, const auto& visit) {
    for (const int neighbour : graph.around(vertex)) {
      if (neighbour >= top.begin) visit(neighbour);
    }
    for (const int neighbour : lists.around(vertex)) visit(neighbour);
  };
  tree.cost = counters[0].count(tree, top, in_top, none);
  for (const FactorCost& cost : costs) tree.cost += cost;
  return tree;
}

}  // namespace sparsa::detail
