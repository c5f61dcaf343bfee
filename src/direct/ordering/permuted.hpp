// A matrix and its right-hand sides in the order of elimination, in Eigen's types.
#pragma once

#include <numeric>

#include "core/poll.hpp"
#include "device/cpu/parallel.hpp"
#include "direct/numeric/eigen.hpp"
#include "direct/ordering/orderings.hpp"

namespace sparsa::detail {

/// S is double or std::complex<double>.
template <class S>
class Permuted {
 public:
  using Sparse = Eigen::SparseMatrix<S>;
  using Column = Eigen::Matrix<S, Eigen::Dynamic, 1>;

  Permuted(const Pattern& pattern, OrderingPtr ordering, bool upper_only)
      : ordering_(std::move(ordering)), matrix_(pattern.rows, pattern.rows) {
    const std::vector<int> step_of = inverse_of(order());
    const kernels::PatternRef a = pattern.ref();
    const auto each_entry = [&](const auto& visit) {
      for (int i = 0; i < pattern.rows; ++i) {
        poll_at(i);
        for (Index k = a.begin(order()[i]); k < a.end(order()[i]); ++k) {
          const int j = step_of[a.columns[k]];
          if (!upper_only || i <= j) visit(i, j, k);
        }
      }
    };
    std::vector<int> next(pattern.rows + 1);
    each_entry([&](int, int j, Index) { ++next[j + 1]; });
    std::partial_sum(next.begin(), next.end(), next.begin());
    std::ranges::copy(next, matrix_.outerIndexPtr());
    matrix_.resizeNonZeros(next.back());
    sources_.resize(next.back());
    each_entry([&](int i, int j, Index k) {
      matrix_.innerIndexPtr()[next[j]] = i;
      sources_[next[j]++] = k;
    });
  }

  const std::vector<int>& order() const { return ordering_->order; }

  const Sparse& matrix() const { return matrix_; }

  void load(const Matrix& a) {
    std::ranges::transform(sources_, matrix_.valuePtr(),
                           [values = a.values.as<S>()](Index k) { return values[k]; });
  }

  /// Hands `solve` each column of x, permuted, and conjugated before and after if asked.
  template <class Solve>
  void solve_columns(View x, bool conjugated, const Solve& solve) const {
    const auto turned = [&](S value) { return conjugated ? Eigen::numext::conj(value) : value; };
    parallel_for(x.cols, [&](Index j) {
      S* given = static_cast<S*>(x.data) + j * x.rows;
      Column column(x.rows);
      for (Index i = 0; i < x.rows; ++i) column[i] = turned(given[order()[i]]);
      solve(column);
      for (Index i = 0; i < x.rows; ++i) given[order()[i]] = turned(column[i]);
    });
  }

 private:
  OrderingPtr ordering_;
  Sparse matrix_;
  std::vector<Index> sources_;
};

}  // namespace sparsa::detail
