#include <algorithm>
#include <span>
#include <sparsa/graph.hpp>
#include <utility>

#include "core/message.hpp"
#include "core/poll.hpp"
#include "dense/views.hpp"
#include "sparse/graph/components.hpp"
#include "sparse/pattern_union.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa {

using namespace detail;

namespace {

const PatternPtr& graph_of(const Csr& a) {
  if (a.rows() != a.cols()) {
    fail("a graph needs a square matrix, but this one is ", shape_text(a.rows(), a.cols()));
  }
  return matrix_of(a).pattern;
}

PatternPtr symmetrised(const PatternPtr& a) {
  const Assembled mirror = assemble_triplets(a->cols, a->rows, a->nnz, a->columns, expand_rows(*a));
  return unite(a, mirror.pattern).pattern;
}

/// Cuthill and McKee's breadth-first order, from the starting vertices of George and Liu.
class BandSearch {
 public:
  /// For a symmetric pattern on the host.
  explicit BandSearch(const Pattern& graph)
      : graph_(graph.ref()), degrees_(graph.rows), listed_(graph.rows) {
    order_.reserve(graph.rows);
    for (int v = 0; v < graph.rows; ++v) {
      degrees_[v] = graph_.length(v) - (graph_.find(v, v) < 0 ? 0 : 1);
    }
  }

  std::vector<Index> reversed_order() {
    for (int v = 0; v < std::ssize(listed_); ++v) {
      if (listed_[v] == 0) list_component(v);
    }
    return {order_.rbegin(), order_.rend()};
  }

 private:
  /// Each restart costs a search, and gains little after the first few.
  static constexpr int most_restarts = 8;

  struct Levels {
    Index count = 0;
    /// Where the last starts in the order.
    Index last = 0;
  };

  auto by_degree() const {
    return [this](int u, int v) { return std::pair(degrees_[u], u) < std::pair(degrees_[v], v); };
  }

  /// Appends the component of `start`, level by level.
  Levels search(int start) {
    Levels levels;
    Index next = std::ssize(order_);
    order_.push_back(start);
    listed_[start] = 1;
    while (next < std::ssize(order_)) {
      levels = {levels.count + 1, next};
      for (const Index end = std::ssize(order_); next < end; ++next) list_neighbours(order_[next]);
    }
    return levels;
  }

  void list_neighbours(int v) {
    poll_at(v);
    const Index first = std::ssize(order_);
    for (const int u : std::span(graph_.columns + graph_.begin(v), graph_.length(v))) {
      if (std::exchange(listed_[u], 1) == 0) order_.push_back(u);
    }
    std::sort(order_.begin() + first, order_.end(), by_degree());
  }

  /// Starts again from the far end for as long as that gives more levels.
  void list_component(int vertex) {
    const Index first = std::ssize(order_);
    Levels levels = search(vertex);
    for (int restart = 0; restart < most_restarts && levels.count > 1; ++restart) {
      const int far = *std::min_element(order_.begin() + levels.last, order_.end(), by_degree());
      for (; std::ssize(order_) > first; order_.pop_back()) listed_[order_.back()] = 0;
      const Index before = levels.count;
      levels = search(far);
      if (levels.count == before) break;
    }
  }

  kernels::PatternRef graph_;
  std::vector<int> degrees_;
  std::vector<char> listed_;
  std::vector<int> order_;
};

}  // namespace

std::vector<Index> reverse_cuthill_mckee(const Csr& a) {
  const PatternPtr graph = pattern_on(symmetrised(graph_of(a)), Device());
  return BandSearch(*graph).reversed_order();
}

Components connected_components(const Csr& a) {
  const ComponentLabels found = label_components(*graph_of(a));
  return {found.count,
          to_std_vector<Index>({found.labels.as(), Dtype::int32, a.device(), a.rows()})};
}

}  // namespace sparsa
