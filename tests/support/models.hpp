// Model matrices, as triplets that both the library and the reference take.
#pragma once

#include "support/values.hpp"

namespace support {

/// Triplets in any order. Duplicates stand for their sum.
struct Model {
  sparsa::Index rows = 0;
  sparsa::Index cols = 0;
  std::vector<sparsa::Index> row_indices = {};
  std::vector<sparsa::Index> col_indices = {};
  Values values = {};

  void add(sparsa::Index row, sparsa::Index col, sparsa::Scalar value);
  Model scaled(sparsa::Scalar factor) const;
  /// This pattern with `random_values`.
  Model randomized(sparsa::Dtype dtype, unsigned seed) const;

  /// A real `dtype` takes the real parts.
  sparsa::Coo coo(sparsa::Dtype dtype = sparsa::Dtype::float64, sparsa::Device device = {}) const;
  sparsa::Csr csr(sparsa::Dtype dtype = sparsa::Dtype::float64, sparsa::Device device = {}) const;
};

/// The elements that are not zero, of a matrix given row by row.
Model from_rows(sparsa::Index rows, sparsa::Index cols, const Values& values);

/// T(n): tridiagonal (-1, 2, -1).
Model tridiagonal(sparsa::Index n);

/// N(n): T(n) with 1 as its first and last diagonal entries, so singular.
Model neumann(sparsa::Index n);

/// P(m): the five-point Laplacian on an m x m grid.
Model poisson(sparsa::Index m);

/// Constant diagonals: `values[k]` wherever column - row is `offsets[k]`.
Model banded(sparsa::Index rows, sparsa::Index cols, const std::vector<sparsa::Index>& offsets,
             const Values& values);
inline Model identity(sparsa::Index n) { return banded(n, n, {0}, {1}); }

/// Row i has `length(i)` triplets in seeded random columns, which may repeat.
Model random_rows(sparsa::Index rows, sparsa::Index cols,
                  const std::function<sparsa::Index(sparsa::Index)>& length, sparsa::Dtype dtype,
                  unsigned seed);

/// `count` triplets at seeded random places, in no order.
Model random_matrix(sparsa::Index rows, sparsa::Index cols, sparsa::Index count,
                    sparsa::Dtype dtype, unsigned seed);

/// Seeded, Hermitian and diagonally dominant, so positive definite and well conditioned.
Model random_definite(sparsa::Index n, sparsa::Dtype dtype, unsigned seed);

}  // namespace support
