// Model problems that the solver's suites share.
#pragma once

#include "cpp/common.hpp"

/// The two on the diagonal of a larger matrix.
inline Model joined(Model first, const Model& second) {
  for (std::size_t k = 0; k < second.values.size(); ++k) {
    first.row_indices.push_back(first.rows + second.row_indices[k]);
    first.col_indices.push_back(first.cols + second.col_indices[k]);
    first.values.push_back(second.values[k]);
  }
  first.rows += second.rows;
  first.cols += second.cols;
  return first;
}

/// Finite volumes for div(grad p / density) on m x m cells with walls all round: negative
/// semi-definite. A bubble of radius m / 6 at (centre, m / 2) is `ratio` times lighter.
inline Model pressure(Index m, double centre = 0, double ratio = 1) {
  const auto density = [&](Index cell) {
    const auto size = static_cast<double>(m);
    const Index row = cell / m;
    const double distance =
        std::hypot(static_cast<double>(row) - centre, static_cast<double>(cell % m) - size / 2);
    return distance < size / 6 ? 1 : ratio;
  };
  Model model{m * m, m * m};
  const auto join = [&](Index i, Index j) {
    const double face = 2 / (density(i) + density(j));
    for (const auto& [from, to] : {std::pair(i, j), {j, i}}) {
      model.add(from, to, face);
      model.add(from, from, -face);
    }
  };
  for (Index cell = 0; cell < m * m; ++cell) {
    if (cell % m > 0) join(cell, cell - 1);
    if (cell >= m) join(cell, cell - m);
  }
  return model;
}

/// Upwind convection and diffusion on an m x m grid.
inline Model convection(Index m, Scalar peclet) {
  Model model = poisson(m);
  for (Index row = 0; row < m * m; ++row) {
    model.add(row, row, peclet);
    if (row % m > 0) model.add(row, row - 1, -peclet);
  }
  return model;
}

inline Model shifted(Model model, Scalar shift) {
  for (Index row = 0; row < model.rows; ++row) model.add(row, row, shift);
  return model;
}

/// Central differences at a cell Peclet number of 16, on which multigrid's smoothers diverge.
inline Model central_convection(Index m) {
  Model model = poisson(m);
  for (std::size_t k = 0; k < model.values.size(); ++k) {
    const Index step = model.col_indices[k] - model.row_indices[k];
    if (step != 0) model.values[k] += step > 0 ? 8 : -8;
  }
  return model;
}

/// P(m), with a constraint and its multiplier for each four unknowns in turn. m is even.
inline Model saddle_point(Index m) {
  Model model = poisson(m);
  model.rows = model.cols = m * m + m * m / 4;
  for (Index i = 0; i < m * m; ++i) {
    const double weight = i % 2 == 0 ? 1 : -0.5;
    model.add(i, m * m + i / 4, weight);
    model.add(m * m + i / 4, i, weight);
  }
  return model;
}

/// Zeros beside `diagonal` in the first `count` rows. Their columns stay.
inline Model with_dirichlet_rows(Model model, Index count, Scalar diagonal) {
  for (std::size_t k = 0; k < model.values.size(); ++k) {
    if (model.row_indices[k] < count) model.values[k] = 0;
  }
  for (Index row = 0; row < count; ++row) model.add(row, row, diagonal);
  return model;
}

/// Moves each element to the next row.
inline Model cyclic_shift(Index n) { return banded(n, n, {-1, n - 1}, {1, 1}); }

/// diag(rows) A diag(columns), for functions of the index.
inline Model rescaled(Model model, const std::function<double(Index)>& rows,
                      const std::function<double(Index)>& columns) {
  for (std::size_t k = 0; k < model.values.size(); ++k) {
    model.values[k] *= rows(model.row_indices[k]) * columns(model.col_indices[k]);
  }
  return model;
}

/// Takes the mean from each element in [begin, end).
inline Values centred(Values values, Index begin, Index end) {
  Scalar sum = 0;
  for (Index i = begin; i < end; ++i) sum += values[i];
  for (Index i = begin; i < end; ++i) values[i] -= sum / static_cast<double>(end - begin);
  return values;
}

inline Values centred(const Values& values) { return centred(values, 0, std::ssize(values)); }
