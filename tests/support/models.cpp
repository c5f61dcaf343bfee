#include "support/models.hpp"

#include <random>

namespace support {

using namespace sparsa;

void Model::add(Index row, Index col, Scalar value) {
  row_indices.push_back(row);
  col_indices.push_back(col);
  values.push_back(value);
}

Model Model::scaled(Scalar factor) const {
  Model result = *this;
  for (Scalar& value : result.values) value *= factor;
  return result;
}

Model Model::randomized(Dtype dtype, unsigned seed) const {
  return {rows, cols, row_indices, col_indices, random_values(std::ssize(values), dtype, seed)};
}

Coo Model::coo(Dtype dtype, Device device) const {
  return Coo(rows, cols, make_vector(values, dtype), row_indices, col_indices).to(device);
}

Csr Model::csr(Dtype dtype, Device device) const { return Csr(coo(dtype, device)); }

Model from_rows(Index rows, Index cols, const Values& values) {
  Model model{rows, cols};
  for (Index k = 0; k < rows * cols; ++k) {
    if (values.at(k) != 0.0) model.add(k / cols, k % cols, values[k]);
  }
  return model;
}

Model tridiagonal(Index n) { return banded(n, n, {-1, 0, 1}, {-1, 2, -1}); }

Model neumann(Index n) {
  Model model = tridiagonal(n);
  model.values.front() = model.values.back() = 1;
  return model;
}

Model poisson(Index m) {
  Model model{m * m, m * m};
  for (Index row = 0; row < m * m; ++row) {
    if (row >= m) model.add(row, row - m, -1);
    if (row % m > 0) model.add(row, row - 1, -1);
    model.add(row, row, 4);
    if (row % m < m - 1) model.add(row, row + 1, -1);
    if (row + m < m * m) model.add(row, row + m, -1);
  }
  return model;
}

Model banded(Index rows, Index cols, const std::vector<Index>& offsets, const Values& values) {
  Model model{rows, cols};
  for (Index row = 0; row < rows; ++row) {
    for (std::size_t k = 0; k < offsets.size(); ++k) {
      const Index col = row + offsets[k];
      if (col >= 0 && col < cols) model.add(row, col, values[k]);
    }
  }
  return model;
}

Model random_rows(Index rows, Index cols, const std::function<Index(Index)>& length, Dtype dtype,
                  unsigned seed) {
  std::mt19937 random(seed);
  Model model{rows, cols};
  for (Index row = 0; row < rows; ++row) {
    for (Index k = length(row); k > 0; --k) {
      model.row_indices.push_back(row);
      model.col_indices.push_back(static_cast<Index>(random()) % cols);
    }
  }
  model.values = random_values(std::ssize(model.row_indices), dtype, seed);
  return model;
}

Model random_matrix(Index rows, Index cols, Index count, Dtype dtype, unsigned seed) {
  std::mt19937 random(seed);
  Model model{rows, cols};
  for (const Scalar& value : random_values(count, dtype, seed)) {
    const Index row = static_cast<Index>(random()) % rows;
    model.add(row, static_cast<Index>(random()) % cols, value);
  }
  return model;
}

Model random_definite(Index n, Dtype dtype, unsigned seed) {
  const Model half = random_matrix(n, n, 3 * n, dtype, seed);
  Model model{n, n};
  std::vector<double> diagonal(n, 1.0);
  for (std::size_t k = 0; k < half.values.size(); ++k) {
    const Index row = half.row_indices[k];
    const Index col = half.col_indices[k];
    if (row == col) continue;
    model.add(row, col, half.values[k]);
    model.add(col, row, std::conj(half.values[k]));
    diagonal[row] += std::abs(half.values[k]);
    diagonal[col] += std::abs(half.values[k]);
  }
  for (Index row = 0; row < n; ++row) model.add(row, row, diagonal[row]);
  return model;
}

}  // namespace support
