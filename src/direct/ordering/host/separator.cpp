#include "direct/ordering/host/separator.hpp"

#include <bit>
#include <memory>
#include <utility>

#include "core/poll.hpp"

namespace sparsa::detail {
namespace {

/// In one pass, vertices leave the separator for one side only, and draw their neighbours on the
/// other side into it. So none moves twice, and the price of a move can only fall.
class SeparatorPasses {
 public:
  SeparatorPasses(const HostGraph& graph, HostSeparator& separator)
      : graph_(graph),
        separator_(separator),
        prices_(std::make_unique_for_overwrite<int[]>(graph.size)) {
    const auto& weights = separator.weights;
    const int mean = (weights[0] + weights[1] + weights[between]) / graph.size;
    shift_ = std::max(static_cast<int>(std::bit_width(unsigned(mean))) - 3, 0);
    entries_.reserve(256);
    changes_.reserve(256);
  }

  /// Goes on until `patience` moves in a row have not beaten the best, and then returns to that.
  /// Says whether the cost fell.
  bool run(int to, int patience) {
    const int from = 1 - to;
    std::uint8_t* const sides = separator_.sides.data();
    const HostGraph graph = graph_;
    int* const prices = prices_.get();
    std::array<int, 3> weights = separator_.weights;
    heads_.fill(-1);
    least_ = buckets;
    entries_.clear();
    changes_.clear();
    for (const int v : separator_.members) {
      int price = -graph.weights[v];
      for (const int u : graph.around(v)) price += graph.weights[u] & -int(sides[u] == from);
      push(v, prices[v] = price);
    }
    const auto draw = [&](int v) {
      const int weight = graph.weights[v];
      sides[v] = between;
      weights[from] -= weight;
      weights[between] += weight;
      changes_.push_back(v);
      int price = -weight;
      for (const int u : graph.around(v)) {
        price += graph.weights[u] & -int(sides[u] == from);
        if (sides[u] == between) push(u, prices[u] -= weight);
      }
      push(v, prices[v] = price);
    };

    double best = separator_.cost();
    std::size_t kept = 0;
    for (int idle = 0, unreached = 0, moves = 1; idle < patience; ++idle, ++moves) {
      poll_at(moves);
      int v = pop();
      if (v < 0) {
        // The side is a union of components, and may need another.
        if (weights[to] >= weights[from]) break;
        while (sides[unreached] != from) ++unreached;
        draw(unreached);
        v = pop();
      }
      sides[v] = static_cast<std::uint8_t>(to);
      weights[between] -= graph.weights[v];
      weights[to] += graph.weights[v];
      changes_.push_back(v);
      if (prices[v] != -graph.weights[v]) {
        for (const int u : graph.around(v)) {
          if (sides[u] == from) draw(u);
        }
      }
      const double cost = HostSeparator::cost_of(weights);
      if (cost < best) {
        best = cost;
        kept = changes_.size();
        separator_.weights = weights;
        idle = -1;
      } else if (cost > 1.5 * best && idle > 5) {
        break;
      }
    }

    for (; changes_.size() > kept; changes_.pop_back()) {
      std::uint8_t& side = sides[changes_.back()];
      side = static_cast<std::uint8_t>(side == to ? between : from);
    }
    if (kept == 0) return false;
    std::vector<int>& members = separator_.members;
    members.insert(members.end(), changes_.begin(), changes_.end());
    std::erase_if(members, [&](int v) { return sides[v] != between; });
    return true;
  }

 private:
  static constexpr int between = HostSeparator::between;
  static constexpr int buckets = 128;
  struct Entry {
    int vertex;
    Index next;
  };

  /// An older entry of the vertex stays, and is passed over when its turn comes.
  void push(int v, int price) {
    const int bucket = std::clamp((price >> shift_) + buckets / 4, 0, buckets - 1);
    entries_.push_back({v, std::exchange(heads_[bucket], std::ssize(entries_))});
    least_ = std::min(least_, bucket);
  }
  int pop() {
    for (; least_ < buckets; ++least_) {
      for (Index& head = heads_[least_]; head >= 0;) {
        const int v = entries_[head].vertex;
        head = entries_[head].next;
        if (separator_.sides[v] == between) return v;
      }
    }
    return -1;
  }

  HostGraph graph_;
  HostSeparator& separator_;
  /// What moving each member would add to the separator's weight.
  std::unique_ptr<int[]> prices_;
  /// Scales prices to buckets.
  int shift_;
  std::array<Index, buckets> heads_{};
  int least_ = 0;
  std::vector<Entry> entries_;
  std::vector<int> changes_;
};

}  // namespace

void refine_separator(const HostGraph& graph, HostSeparator& separator) {
  SeparatorPasses passes(graph, separator);
  int to = separator.weights[0] < separator.weights[1] ? 0 : 1;
  for (int pass = 0, failures = 0; pass < 10 && failures < 2; ++pass, to = 1 - to) {
    poll();
    const int patience = std::min<Index>(std::ssize(separator.members) + 8, 1000);
    const double before = separator.cost();
    passes.run(to, patience);
    failures = separator.cost() < 0.999 * before ? 0 : failures + 1;
  }
}

HostSeparator grow_separator(const HostGraph& graph, int seed) {
  HostSeparator separator(graph, [&](int v) { return v == seed ? HostSeparator::between : 1; });
  SeparatorPasses(graph, separator).run(0, graph.size);
  refine_separator(graph, separator);
  return separator;
}

}  // namespace sparsa::detail
