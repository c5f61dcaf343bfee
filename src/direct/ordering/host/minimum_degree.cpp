// The quotient graph and the approximate degrees are those of Amestoy, Davis and Duff (1996). The
// score is the approximate mean fill of Rothberg and Eisenstat (1998).
#include "direct/ordering/host/minimum_degree.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "core/poll.hpp"

namespace sparsa::detail {
namespace {

/// Gives the vertex of least score, and the latest among scores within a few percent.
class ScoreQueue {
 public:
  /// Each bucket is a ring, whose head is a link after those of the vertices.
  explicit ScoreQueue(int size) : size_(size), links_(Index{size} + buckets) {
    for (Index i = 0; i < std::ssize(links_); ++i) links_[i] = {unsigned(i), unsigned(i)};
  }

  void push(int v, float score) {
    const auto logarithm = std::bit_cast<unsigned>(1 + score) - std::bit_cast<unsigned>(1.0F);
    const unsigned bucket = std::min(logarithm >> (23 - fraction_bits), buckets - 1);
    const unsigned head = size_ + bucket;
    links_[v] = {links_[head].next, head};
    links_[links_[head].next].previous = v;
    links_[head].next = v;
    least_ = std::min(least_, head);
  }
  void remove(int v) {
    const Link link = links_[v];
    links_[link.next].previous = link.previous;
    links_[link.previous].next = link.next;
  }
  int pop() {
    while (links_[least_].next == least_) ++least_;
    const int v = static_cast<int>(links_[least_].next);
    remove(v);
    return v;
  }

 private:
  static constexpr unsigned fraction_bits = 4;
  static constexpr unsigned buckets = 40 << fraction_bits;
  struct Link {
    unsigned next;
    unsigned previous;
  };

  unsigned size_;
  unsigned least_ = size_;
  std::vector<Link> links_;
};

/// A vertex is scanned for each neighbour that goes, so those of higher degree than this are left
/// for last. That takes in the few that stand out, if their clique would be small.
int hub_degree(const HostGraph& graph) {
  const int dense = 16 + static_cast<int>(10 * std::sqrt(graph.size));
  const Index outstanding = 200 + 20 * graph.entries() / std::max(graph.size, 1);
  if (outstanding >= dense) return dense;
  std::vector<int> degrees;
  for (int v = 0; v < graph.size; ++v) {
    if (graph.degree(v) > outstanding) degrees.push_back(graph.degree(v));
  }
  const auto few = static_cast<Index>(std::sqrt(graph.entries()) * 0.5);
  if (std::ssize(degrees) <= few) return static_cast<int>(outstanding);
  std::ranges::nth_element(degrees, degrees.begin() + few, std::greater());
  return std::min(degrees[few], dense);
}

/// A vertex is a variable until it is eliminated, and then an element: the clique of the variables
/// that were its neighbours.
class QuotientGraph {
 public:
  QuotientGraph(const HostGraph& graph, int interior, int* order)
      : interior_(interior),
        nodes_(graph.size),
        twins_(graph.size),
        queue_(interior),
        first_element_(graph.entries()),
        end_(first_element_),
        capacity_(2 * first_element_ + 2 * Index{graph.size}),
        lists_(std::make_unique_for_overwrite<int[]>(capacity_)),
        order_(order),
        order_end_(order + interior) {
    const int dense = hub_degree(graph);
    for (int v = 0; v < graph.size; ++v) {
      twins_[v] = v;
      if (graph.degree(v) <= dense) {
        nodes_[v].weight = graph.weights[v];
        remaining_ += graph.weights[v];
      } else if (v < interior) {
        *--order_end_ = v;
      }
    }
    for (int v = 0; v < graph.size; ++v) {
      poll_at(v + 1);
      Node& node = nodes_[v];
      if (node.weight == 0) continue;
      node.start = graph.offsets[v];
      for (const int u : graph.around(v)) {
        lists_[node.start + node.length++] = u;
        node.degree += nodes_[u].weight;
      }
      if (v < interior) queue_.push(v, score(node, 0));
    }
  }

  void eliminate_all() {
    // A graph with no small separators would take quadratic time. Past many times a mesh's work,
    // what is left is nearly dense, and its order matters little.
    Index allowance = 8 * (first_element_ + std::ssize(nodes_)) + 20'000'000;
    Index work = 0;
    while (order_ != order_end_) {
      const int pivot = queue_.pop();
      emit(pivot);
      if (allowance < 0) continue;
      form_element(pivot);
      measure_elements(pivot);
      update_variables(pivot);
      merge_twins();
      score_variables(pivot);
      work += 1 + nodes_[pivot].length;
      if (work > 4096) {
        allowance -= std::exchange(work, 0);
        poll();
      }
    }
  }

 private:
  struct Node {
    /// A variable lists its elements and then its variables. An element lists its variables.
    Index start = 0;
    int length = 0;
    int elements = 0;
    /// Of a variable: negated while it is in the newest element, and zero once it is gone.
    int weight = 0;
    /// The weight of an element's variables, or a bound on that of a variable's neighbours.
    int degree = 0;
    /// Of an element: `stamp_` plus its weight outside the newest, or zero once it is absorbed.
    Index mark = 1;
  };
  struct Hashed {
    int variable;
    unsigned hash;
    int next;
  };

  std::span<int> list(const Node& node) { return {&lists_[node.start], std::size_t(node.length)}; }

  /// The fill for each row eliminated, if neighbours of weight `clique` are already joined.
  static float score(const Node& node, int clique) {
    const auto d = static_cast<float>(node.degree), c = static_cast<float>(clique);
    return (d - c) * std::max(d + c - 1, 0.0F) / static_cast<float>(node.weight);
  }

  void emit(int v) {
    int twin = v;
    do {
      *order_++ = twin;
      twin = twins_[twin];
    } while (twin != v);
    remaining_ -= std::abs(nodes_[v].weight);
    nodes_[v].weight = 0;
  }

  /// Live elements never hold more than the graph did, so this leaves room for any new one.
  void compact_elements() {
    std::erase_if(elements_, [&](int e) { return nodes_[e].mark == 0; });
    end_ = first_element_;
    for (const int e : elements_) {
      const std::span<int> old = list(nodes_[e]);
      nodes_[e].start = end_;
      for (const int v : old) lists_[end_++] = v;
    }
  }

  /// Joins the pivot's variables with those of its elements, which it absorbs.
  void form_element(int pivot) {
    if (end_ + std::ssize(nodes_) > capacity_) compact_elements();
    Node& element = nodes_[pivot];
    int* const first = &lists_[end_];
    int* last = first;
    int degree = 0;
    const auto take = [&](std::span<const int> variables) {
      for (const int v : variables) {
        const int weight = nodes_[v].weight;
        if (weight <= 0) continue;
        degree += weight;
        nodes_[v].weight = -weight;
        *last++ = v;
        if (v < interior_) queue_.remove(v);
      }
    };
    for (const int e : list(element).first(element.elements)) {
      if (std::exchange(nodes_[e].mark, 0) != 0) take(list(nodes_[e]));
    }
    take(list(element).subspan(element.elements));
    element = {.start = end_, .length = static_cast<int>(last - first), .degree = degree};
    elements_.push_back(pivot);
    heaviest_ = std::max(heaviest_, degree);
  }

  /// Finds the weight outside the new element of each one that overlaps it.
  void measure_elements(int pivot) {
    const Index stamp = stamp_;
    for (const int v : list(nodes_[pivot])) {
      const int weight = -nodes_[v].weight;
      for (const int e : list(nodes_[v]).first(nodes_[v].elements)) {
        Node& element = nodes_[e];
        const Index mark = element.mark >= stamp ? element.mark : stamp + element.degree;
        element.mark = element.mark == 0 ? 0 : mark - weight;
      }
    }
  }

  /// Prunes the lists of the new element's variables, and bounds their degrees outside it.
  void update_variables(int pivot) {
    const Index stamp = stamp_;
    hashed_.clear();
    for (const int v : list(nodes_[pivot])) {
      Node& node = nodes_[v];
      const std::span<int> old = list(node);
      int* const first = old.data();
      int* last = first;
      Index outside = 0;
      unsigned hash = 0;
      for (const int e : old.first(node.elements)) {
        const Index beyond = nodes_[e].mark - stamp;
        if (beyond > 0) {
          outside += beyond;
          hash += e;
          *last++ = e;
        } else {
          nodes_[e].mark = 0;
        }
      }
      int* const variables = last;
      for (const int u : old.subspan(node.elements)) {
        const int weight = std::max(nodes_[u].weight, 0);
        outside += weight;
        hash += weight > 0 ? u : 0;
        *last = u;
        last += weight > 0;
      }
      if (last == first && v < interior_) {
        // It has no neighbour but the pivot's, so it can follow at no cost.
        nodes_[pivot].degree += node.weight;
        emit(v);
        continue;
      }
      // The list has lost the pivot or an element of the pivot's, so there is room.
      *last = *variables;
      *variables = *first;
      *first = pivot;
      node.elements = static_cast<int>(variables - first) + 1;
      node.length = static_cast<int>(last - first) + 1;
      node.degree = static_cast<int>(std::min<Index>(node.degree, outside));
      hashed_.push_back({v, hash, -1});
    }
    stamp_ += Index{heaviest_} + 1;
  }

  bool same_lists(const Node& a, const Node& b) {
    if (a.length != b.length || a.elements != b.elements) return false;
    const Index stamp = stamp_++;
    for (const int u : list(a).subspan(1)) nodes_[u].mark = stamp;
    return std::ranges::all_of(list(b).subspan(1), [&](int u) { return nodes_[u].mark == stamp; });
  }

  /// Variables with the same neighbours become one.
  void merge_twins() {
    if (hashed_.size() < 2) return;
    const int bits = static_cast<int>(std::bit_width(hashed_.size())) + 1;
    chains_.assign(std::size_t{1} << bits, -1);
    for (int i = 0; i < std::ssize(hashed_); ++i) {
      const int v = hashed_[i].variable;
      int& chain = chains_[(hashed_[i].hash * 0x9E3779B97F4A7C15U) >> (64 - bits)];
      int j = chain;
      for (; j >= 0; j = hashed_[j].next) {
        const int u = hashed_[j].variable;
        if (hashed_[j].hash != hashed_[i].hash || (u < interior_) != (v < interior_)) continue;
        if (!same_lists(nodes_[u], nodes_[v])) continue;
        nodes_[u].weight += std::exchange(nodes_[v].weight, 0);
        std::swap(twins_[u], twins_[v]);
        break;
      }
      if (j < 0) hashed_[i].next = std::exchange(chain, i);
    }
  }

  void score_variables(int pivot) {
    Node& element = nodes_[pivot];
    for (const int v : list(element)) {
      Node& node = nodes_[v];
      if (node.weight == 0) continue;
      node.weight = -node.weight;
      lists_[end_++] = v;
      const int clique = element.degree - node.weight;
      node.degree = clique + std::min(node.degree, remaining_ - element.degree);
      if (v < interior_) queue_.push(v, score(node, clique));
    }
    element.length = static_cast<int>(end_ - element.start);
  }

  int interior_;
  std::vector<Node> nodes_;
  /// Rings of the vertices that have been merged into one variable.
  std::vector<int> twins_;
  ScoreQueue queue_;

  /// The variables' lists stay in place and only shrink. The elements' follow, oldest first.
  Index first_element_;
  Index end_;
  Index capacity_;
  std::unique_ptr<int[]> lists_;
  std::vector<int> elements_;

  std::vector<Hashed> hashed_;
  std::vector<int> chains_;
  /// Above every mark of an earlier step.
  Index stamp_ = 2;
  int heaviest_ = 0;
  int remaining_ = 0;
  int* order_;
  int* order_end_;
};

}  // namespace

void minimum_degree(const HostGraph& graph, int interior, int* order) {
  QuotientGraph(graph, interior, order).eliminate_all();
}

EliminationOrder minimum_degree(const Graph& graph) {
  EliminationOrder order{std::vector<int>(graph.size()), {}};
  minimum_degree(host_view(graph), graph.size(), order.vertices.data());
  return order;
}

}  // namespace sparsa::detail
