#include "eigen/reducible.hpp"

#include <algorithm>

#include "core/poll.hpp"
#include "dense/views.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa::detail {

// Tarjan's search (1972), with a stack of its own, as a path may be as long as the matrix.
StrongParts::StrongParts(const Csr& a) : labels(a.rows(), -1) {
  const Csr host = a.to(Device());
  const kernels::PatternRef pattern = matrix_of(host).pattern->ref();
  const auto values = to_std_vector<Scalar>(host.values());
  struct Visit {
    Index row;
    Index next;
    /// Its place among the rows that have no part yet.
    Index place;
  };
  std::vector<Visit> path;
  std::vector<Index> open;
  // For each row, the lowest such place that it reaches, and the most parts on a path beyond its
  // own.
  std::vector<Index> lowest(a.rows(), -1);
  std::vector<Index> beyond(a.rows());
  std::vector<Index> depths;
  const auto enter = [&](Index row) {
    poll_at(row);
    lowest[row] = std::ssize(open);
    path.push_back({row, pattern.begin(row), std::ssize(open)});
    open.push_back(row);
  };
  for (Index root = 0; root < a.rows(); ++root) {
    if (lowest[root] < 0) enter(root);
    while (!path.empty()) {
      const auto [row, next, place] = path.back();
      if (next < pattern.end(row)) {
        const Index column = values[next] != 0.0 ? pattern.columns[next] : row;
        if (lowest[column] < 0) {
          enter(column);
          continue;
        }
        if (labels[column] < 0) lowest[row] = std::min(lowest[row], lowest[column]);
        if (labels[column] >= 0) beyond[row] = std::max(beyond[row], depths[labels[column]]);
        ++path.back().next;
        continue;
      }
      path.pop_back();
      if (lowest[row] < place) continue;
      Index& own = depths.emplace_back();
      for (; std::ssize(open) > place; open.pop_back()) {
        labels[open.back()] = std::ssize(depths) - 1;
        own = std::max(own, beyond[open.back()] + 1);
      }
      depth = std::max(depth, own);
    }
  }
}

Csr StrongParts::decoupled(const Csr& a) const {
  const Csr host = a.to(Device());
  const kernels::PatternRef pattern = matrix_of(host).pattern->ref();
  std::vector<Scalar> values = to_std_vector<Scalar>(host.values());
  for (Index i = 0; i < a.rows(); ++i) {
    poll_at(i);
    for (Index p = pattern.begin(i); p < pattern.end(i); ++p) {
      if (labels[pattern.columns[p]] != labels[i]) values[p] = 0;
    }
  }
  return {a.rows(), a.cols(), packed_copy(values, {}, a.dtype()), host.columns(), host.offsets()};
}

}  // namespace sparsa::detail
