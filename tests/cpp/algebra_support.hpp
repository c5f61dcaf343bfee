// What the suites of sums, graphs and the gallery share.
#pragma once

#include <numeric>
#include <random>

#include "common.hpp"

/// That `a` has the pattern and values that Eigen assembles from `model`.
inline void check_matches(const Csr& a, const Model& model) {
  const Reference expected(model);
  CHECK(a.rows() == model.rows);
  CHECK(a.cols() == model.cols);
  CHECK(to_std_vector<Index>(a.offsets()) == expected.offsets());
  CHECK(to_std_vector<Index>(a.columns()) == expected.columns());
  CHECK_CLOSE(a.values(), expected.values());
}

inline Model model_of(const Csr& a) {
  const Coo list(a);
  return {a.rows(), a.cols(), to_std_vector<Index>(list.row_indices()),
          to_std_vector<Index>(list.col_indices()), values_of(list.values())};
}

/// 0, 1, ..., size - 1.
inline Indices sequence(Index size) {
  Indices order(size);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

inline Indices shuffled(Index size, unsigned seed) {
  Indices order = sequence(size);
  std::shuffle(order.begin(), order.end(), std::mt19937(seed));
  return order;
}
