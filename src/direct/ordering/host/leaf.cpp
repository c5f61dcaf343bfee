#include "direct/ordering/host/leaf.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>

#include "core/poll.hpp"
#include "direct/ordering/host/minimum_degree.hpp"

namespace sparsa::detail {
namespace {

/// Numbers vertices in the order in which they are first met.
class LeafNumbers {
 public:
  explicit LeafNumbers(std::size_t expected) { rehash(std::bit_ceil(4 * expected + 2)); }

  int operator()(int v) {
    const int number = slot_of(v);
    return number >= 0 ? number : add(v);
  }
  const std::vector<int>& vertices() const { return vertices_; }

 private:
  int& slot_of(int v) {
    std::size_t at = (v * 0x9E3779B97F4A7C15U) >> shift_;
    while (slots_[at] >= 0 && vertices_[slots_[at]] != v) at = (at + 1) & (slots_.size() - 1);
    return slots_[at];
  }
  int add(int v) {
    if (2 * vertices_.size() >= slots_.size()) rehash(4 * slots_.size());
    vertices_.push_back(v);
    return slot_of(v) = static_cast<int>(vertices_.size()) - 1;
  }
  void rehash(std::size_t size) {
    slots_.assign(size, -1);
    shift_ = 64 - std::countr_zero(size);
    for (int i = 0; i < std::ssize(vertices_); ++i) slot_of(vertices_[i]) = i;
  }

  std::vector<int> vertices_;
  std::vector<int> slots_;
  int shift_ = 0;
};

}  // namespace

void order_leaf_with_halo(const HostGraph& graph, std::span<int> vertices) {
  const auto interior = static_cast<int>(vertices.size());
  LeafNumbers number(vertices.size());
  std::vector<Index> offsets(1);
  for (const int v : vertices) {
    number(v);
    offsets.push_back(offsets.back() + graph.degree(v));
  }
  const Index entries = offsets.back();
  std::vector<int> neighbours(entries);
  for (int i = 0; i < interior; ++i) {
    poll_at(i + 1);
    std::ranges::transform(graph.around(vertices[i]), neighbours.begin() + offsets[i],
                           std::ref(number));
  }

  // The halo's lists hold only the edges into the leaf.
  const std::vector<int>& names = number.vertices();
  const auto size = static_cast<int>(names.size());
  offsets.resize(Index{size} + 2);
  offsets[interior + 1] = entries;
  for (const int u : neighbours) {
    if (u >= interior) ++offsets[u + 2];
  }
  std::partial_sum(offsets.begin() + interior + 1, offsets.end(), offsets.begin() + interior + 1);
  neighbours.resize(offsets.back());
  for (int i = 0; i < interior; ++i) {
    for (Index k = offsets[i]; k < offsets[i + 1]; ++k) {
      if (neighbours[k] >= interior) neighbours[offsets[neighbours[k] + 1]++] = i;
    }
  }

  std::vector<int> weights(size);
  for (int i = 0; i < size; ++i) weights[i] = graph.weights[names[i]];
  minimum_degree({size, offsets.data(), neighbours.data(), weights.data()}, interior,
                 vertices.data());
  for (int& v : vertices) v = names[v];
}

}  // namespace sparsa::detail
