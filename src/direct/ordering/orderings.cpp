#include "direct/ordering/orderings.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/poll.hpp"
#include "direct/abandonable.hpp"
#include "direct/numeric/eigen.hpp"

namespace sparsa::detail {
namespace {

// AMD hashes a node by the sum of its neighbours, which overflows 32 bits in a large graph.
using EigenPattern = Eigen::SparseMatrix<signed char, Eigen::ColMajor, Index>;
using EigenPermutation = Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, Index>;

/// A line with more entries than this would make an ordering quadratic, and is best last anyway.
Index dense_length(Index n) { return std::max<Index>(16, static_cast<Index>(10 * std::sqrt(n))); }

/// Every pass over the rows polls here.
std::span<const int> row_of(const Pattern& a, int row) {
  poll_at(row);
  const kernels::PatternRef ref = a.ref();
  return {ref.columns + ref.begin(row), ref.columns + ref.end(row)};
}

/// The lists that `visit` makes by calling its argument with (node, neighbour).
template <class Visit>
Adjacency collect(int n, const Visit& visit) {
  Adjacency lists;
  lists.offsets = std::vector<Index>(static_cast<unsigned>(n) + std::size_t{1});
  visit([&](int node, int) { ++lists.offsets[node + 1]; });
  std::partial_sum(lists.offsets.begin(), lists.offsets.end(), lists.offsets.begin());
  lists.neighbours.resize(lists.offsets.back());
  std::vector<Index> next = lists.offsets;
  visit([&](int node, int neighbour) { lists.neighbours[next[node]++] = neighbour; });
  return lists;
}

/// Made in its place: Eigen would copy it to move it, and leak if that ran out of memory.
std::shared_ptr<EigenPattern> to_eigen(const Adjacency& lists) {
  auto pattern = std::make_shared<EigenPattern>(lists.size(), lists.size());
  pattern->resizeNonZeros(std::ssize(lists.neighbours));
  std::ranges::copy(lists.offsets, pattern->outerIndexPtr());
  std::ranges::copy(lists.neighbours, pattern->innerIndexPtr());
  return pattern;
}

std::vector<int> as_given(int n) {
  std::vector<int> order(n);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

/// The permutation that `order(pattern, permutation)` makes.
template <class Order>
std::vector<int> ordered_by(const Adjacency& lists, Order order) {
  constexpr double steps_per_entry = 100;
  const auto pattern = to_eigen(lists);
  const auto permutation = std::make_shared<EigenPermutation>();
  run_abandonably("ordering", steps_per_entry * static_cast<double>(lists.neighbours.size()),
                  [=] { order(*pattern, *permutation); });
  return {permutation->indices().data(), permutation->indices().data() + lists.size()};
}

/// Each node must be its own neighbour, or Eigen takes it for dense.
std::vector<int> minimum_degree(const Adjacency& graph) {
  if (graph.size() == 0) return {};
  return ordered_by(graph, [](EigenPattern& pattern, EigenPermutation& order) {
    // AMDOrdering would add the transpose again.
    Eigen::internal::minimum_degree_ordering(pattern, order);
  });
}

std::vector<int> postponed(const Adjacency& graph, std::vector<int> order,
                           const std::vector<bool>& weak) {
  if (std::ranges::find(weak, true) == weak.end()) return order;
  const std::vector<int> step_of = inverse_of(order);
  const Index dense = dense_length(graph.size());
  std::vector<Index> turn(graph.size());
  for (int node = 0; node < graph.size(); ++node) {
    int step = step_of[node];
    for (const int other : weak[node] ? graph.of(node) : std::span<const int>()) {
      if (!weak[other] && std::ssize(graph.of(other)) <= dense) {
        step = std::max(step, step_of[other]);
      }
    }
    turn[node] = 2 * Index{step} + (weak[node] ? 1 : 0);
  }
  std::ranges::stable_sort(order, {}, [&](int node) { return turn[node]; });
  return order;
}

/// The graph among the `count` nodes that a breadth-first search from the middle finds first.
Adjacency neighbourhood(const Adjacency& graph, int count) {
  std::vector<int> number(graph.size(), -1);
  std::vector<int> found;
  const auto reach = [&](int node) {
    if (number[node] >= 0 || std::ssize(found) == count) return;
    number[node] = static_cast<int>(found.size());
    found.push_back(node);
  };
  Adjacency part;
  for (int seed = graph.size() / 2; part.size() < count; part.close()) {
    while (std::ssize(found) == part.size()) reach(seed++);
    for (const int other : graph.of(found[part.size()])) {
      reach(other);
      if (number[other] >= 0) part.neighbours.push_back(number[other]);
    }
  }
  return part;
}

}  // namespace

const Adjacency& Orderings::graph() {
  if (graph_) return *graph_;
  const Pattern& a = *pattern_;
  const auto n = static_cast<int>(a.rows);
  const Adjacency columns = collect(n, [&](const auto& add) {
    for (int row = 0; row < n; ++row) {
      for (const int column : row_of(a, row)) add(column, row);
    }
  });
  Adjacency both;
  both.neighbours.reserve(a.nnz + n);
  Index diagonals = 0;
  for (int node = 0; node < n; both.close(), ++node) {
    std::ranges::set_union(row_of(a, node), columns.of(node), std::back_inserter(both.neighbours));
    if (a.ref().find(node, node) >= 0) {
      ++diagonals;
    } else {
      both.neighbours.push_back(node);
    }
  }
  const auto beside = static_cast<double>(a.nnz - diagonals);
  if (beside > 0) symmetry_ = 2 - static_cast<double>(std::ssize(both.neighbours) - n) / beside;
  return graph_.emplace(std::move(both));
}

double Orderings::symmetry() {
  graph();
  return symmetry_;
}

OrderingPtr Orderings::symmetric(const std::vector<bool>& weak) {
  if (symmetric_ && weak == weak_) return symmetric_;
  if (reorder_ && minimum_degree_.empty()) minimum_degree_ = minimum_degree(graph());
  symmetric_.reset();
  weak_ = weak;
  const int n = graph().size();
  Ordering counted =
      count_fill(graph(), reorder_ ? postponed(graph(), minimum_degree_, weak) : as_given(n));
  if (!reorder_) counted.order = as_given(n);
  return symmetric_ = std::make_shared<const Ordering>(std::move(counted));
}

OrderingPtr Orderings::by_columns() {
  if (by_columns_) return by_columns_;
  const Pattern& a = *pattern_;
  const auto n = static_cast<int>(a.rows);
  // Eigen's own limit, half of n, lets through lines that take it quadratic time.
  const Index dense = dense_length(n);
  std::vector<int> heights(n);
  for (Index k = 0; k < a.nnz; ++k) ++heights[a.ref().columns[k]];
  const auto each_sparse_row = [&](const auto& visit) {
    for (int row = 0; row < n; ++row) {
      const std::span<const int> columns = row_of(a, row);
      if (!columns.empty() && std::ssize(columns) <= dense) visit(row, columns);
    }
  };

  const auto by_column = [&](const auto& add) {
    each_sparse_row([&](int row, std::span<const int> columns) {
      for (const int column : columns) {
        if (heights[column] <= dense) add(column, row);
      }
    });
  };
  // Unlike AMD, it gives the step of each column.
  std::vector<int> order = inverse_of(
      ordered_by(collect(n, by_column), [](EigenPattern& pattern, EigenPermutation& steps) {
        Eigen::COLAMDOrdering<Index>()(pattern, steps);
      }));
  std::ranges::stable_partition(order, [&](int column) { return heights[column] <= dense; });
  if (!reorder_) order = as_given(n);

  // A row is a clique in A' A. A star centred on its first column has the same fill.
  const std::vector<int> step_of = inverse_of(order);
  const Adjacency stars = collect(n, [&](const auto& add) {
    each_sparse_row([&](int, std::span<const int> columns) {
      const int first = std::ranges::min(columns, {}, [&](int column) { return step_of[column]; });
      for (const int column : columns) {
        add(first, column);
        add(column, first);
      }
    });
  });
  Ordering counted = count_fill(stars, order);
  if (!reorder_) counted.order = order;
  // Each dense row may fill a row of L, and is updated by every column of U.
  Index dense_rows = 0;
  for (int row = 0; row < n; ++row) dense_rows += a.ref().length(row) > dense ? 1 : 0;
  const auto extra = static_cast<double>(dense_rows);
  counted.flops += extra * (static_cast<double>(counted.entries) + extra * extra / 3);
  counted.entries += dense_rows * (2 * Index{n} - dense_rows) / 2;
  return by_columns_ = std::make_shared<const Ordering>(std::move(counted));
}

std::optional<Ordering> Orderings::sample_beyond(double entries, double flops) {
  if (!minimum_degree_.empty()) return std::nullopt;
  const Adjacency& whole = graph();
  for (int count = 4096; count <= whole.size() / 8; count *= 4) {
    const Adjacency part = neighbourhood(whole, count);
    const Ordering counted = count_fill(part, minimum_degree(part));
    const double ratio = std::min(
        static_cast<double>(whole.size()) / count,
        static_cast<double>(whole.neighbours.size()) / static_cast<double>(part.neighbours.size()));
    const double fill = static_cast<double>(counted.entries) * ratio;
    const double work = counted.flops * ratio;
    if (fill > entries || work > flops) return Ordering{{}, static_cast<Index>(fill), work};
    // The factors would fit even if fill grew as it does on a 3-D mesh.
    if (fill * std::pow(ratio, 0.6) < entries && work * std::pow(ratio, 1.3) < flops) break;
  }
  return std::nullopt;
}

}  // namespace sparsa::detail
