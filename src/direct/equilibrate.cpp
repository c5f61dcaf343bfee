#include "direct/equilibrate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/poll.hpp"
#include "direct/numeric/factors.hpp"

namespace sparsa::detail {
namespace {

/// Calls visit(row, column, position) for each entry.
template <class Visit>
void each_position(const Pattern& pattern, const Visit& visit) {
  const kernels::PatternRef a = pattern.ref();
  for (int row = 0; row < pattern.rows; ++row) {
    poll_at(row);
    for (Index k = a.begin(row); k < a.end(row); ++k) visit(row, a.columns[k], k);
  }
}

std::vector<double> magnitudes_of(const Matrix& a) {
  std::vector<double> sizes(a.nnz());
  with_double(a.dtype, [&]<class W>(W) {
    std::transform(a.values.as<W>(), a.values.as<W>() + a.nnz(), sizes.begin(),
                   [](W value) { return kernels::largest_part(value); });
  });
  return sizes;
}

/// Divides each scale by the `root`th root of its line's norm, unless that is near 1.
bool rescale(std::vector<double>& scales, const std::vector<double>& norms, int root) {
  bool changed = false;
  for (std::size_t i = 0; i < scales.size(); ++i) {
    if (norms[i] == 0 || (norms[i] >= 0.5 && norms[i] < 4)) continue;
    const int exponent = std::ilogb(scales[i]) - std::ilogb(norms[i]) / root;
    scales[i] = std::scalbn(1.0, std::clamp(exponent, -1000, 1000));
    changed = true;
  }
  return changed;
}

/// The exponents for the rows, and then for the columns, that bring the entries' logarithms nearest
/// to zero in the mean square (Curtis and Reid, 1972), by CG on the normal equations.
std::vector<double> fitted_exponents(const Pattern& pattern, const std::vector<double>& sizes) {
  constexpr int most_steps = 2000;
  const auto n = static_cast<std::size_t>(pattern.rows);
  const auto each_tie = [&](const auto& visit) {
    each_position(pattern, [&](int row, int column, Index k) {
      if (sizes[k] > 0) visit(row, n + column, k);
    });
  };
  std::vector<double> counts(2 * n);
  std::vector<double> r(2 * n);
  each_tie([&](std::size_t i, std::size_t j, Index k) {
    for (const std::size_t line : {i, j}) {
      ++counts[line];
      r[line] -= std::log2(sizes[k]);
    }
  });
  std::vector<double> x(2 * n);
  std::vector<double> p(2 * n);
  std::vector<double> q;
  double rz = 0;
  for (int step = 0; step < most_steps; ++step) {
    const double before = std::exchange(rz, 0);
    for (std::size_t i = 0; i < 2 * n; ++i) rz += r[i] * r[i] / std::max(counts[i], 1.0);
    if (rz < 1e-4) break;
    for (std::size_t i = 0; i < 2 * n; ++i) {
      p[i] = r[i] / std::max(counts[i], 1.0) + (step > 0 ? rz / before * p[i] : 0);
    }
    q.assign(2 * n, 0);
    each_tie([&](std::size_t i, std::size_t j, Index) {
      q[i] += p[i] + p[j];
      q[j] += p[i] + p[j];
    });
    const double alpha = rz / std::inner_product(p.begin(), p.end(), q.begin(), 0.0);
    for (std::size_t i = 0; i < 2 * n; ++i) {
      x[i] += alpha * p[i];
      r[i] -= alpha * q[i];
    }
  }
  return x;
}

}  // namespace

bool Equilibrated::spans_decades() const {
  return std::ranges::any_of(std::array{&rows, &columns}, [](const std::vector<double>* scales) {
    const auto [least, most] = std::ranges::minmax(*scales);
    return most > 1e4 * least;
  });
}

// Sinkhorn's iteration. Unlike max-norms, 1-norms scale a dense row down, so that it is pivoted
// late.
Equilibrated equilibrate(const Matrix& a, bool hermitian, bool thorough) {
  constexpr int most_passes = 12;
  const std::vector<double> sizes = magnitudes_of(a);
  std::vector<double> rows(a.rows(), 1.0);
  std::vector<double> columns = rows;
  if (thorough) {
    const std::vector<double> exponents = fitted_exponents(*a.pattern, sizes);
    const auto power = [](double exponent) {
      return std::exp2(std::clamp(std::round(exponent), -500.0, 500.0));
    };
    std::transform(exponents.begin(), exponents.begin() + a.rows(), rows.begin(), power);
    std::transform(exponents.begin() + a.rows(), exponents.end(), columns.begin(), power);
  }
  std::vector<double> norms;
  for (int pass = 0; pass < most_passes; ++pass) {
    const auto measure = [&](bool of_rows) -> const std::vector<double>& {
      norms.assign(a.rows(), 0);
      each_position(*a.pattern, [&](int row, int column, Index k) {
        const double size = sizes[k] * rows[row] * columns[column];
        double& norm = norms[of_rows ? row : column];
        // The first sums could overflow.
        norm = pass == 0 ? std::max(norm, size) : norm + size;
      });
      return norms;
    };
    bool changed = rescale(rows, measure(true), hermitian ? 2 : 1);
    if (hermitian) {
      columns = rows;
    } else {
      changed |= rescale(columns, measure(false), 1);
    }
    if (pass > 0 && !changed) break;
  }

  Matrix scaled = allocate_values(a.pattern, a.dtype);
  with_double(a.dtype, [&]<class W>(W) {
    each_position(*a.pattern, [&](int row, int column, Index k) {
      scaled.values.as<W>()[k] = columns[column] * (rows[row] * a.values.as<W>()[k]);
    });
  });
  return {std::move(scaled), std::move(rows), std::move(columns)};
}

std::vector<bool> weak_diagonals(const Matrix& a) {
  std::vector<bool> weak(a.rows());
  with_double(a.dtype, [&]<class W>(W) {
    const kernels::CsrRef<W> entries = a.ref<W>();
    for (int row = 0; row < a.rows(); ++row) {
      const double limit = 1e4 * kernels::largest_part(entries.entry(row, row));
      weak[row] =
          std::any_of(entries.values + entries.begin(row), entries.values + entries.end(row),
                      [&](W value) { return kernels::largest_part(value) > limit; });
    }
  });
  return weak;
}

EmptyLines empty_lines(const Matrix& a) {
  std::vector<char> in_row(a.rows());
  std::vector<char> in_column(a.rows());
  with_double(a.dtype, [&]<class W>(W) {
    each_position(*a.pattern, [&](int row, int column, Index k) {
      if (!(a.values.as<W>()[k] == W{})) in_row[row] = in_column[column] = 1;
    });
  });
  EmptyLines empty;
  for (int i = 0; i < a.rows(); ++i) {
    if (in_row[i] == 0) empty.rows.push_back(i);
    if (in_column[i] == 0) empty.columns.push_back(i);
  }
  return empty;
}

}  // namespace sparsa::detail
