#include "direct/scaling/log_fit.hpp"

#include <algorithm>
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

}  // namespace

// By CG on the normal equations.
std::vector<double> fit_logarithms(const Matrix& a) {
  const Pattern& pattern = *a.pattern;
  const std::vector<double> sizes = magnitudes_of(a);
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
  for (double& each : x) each = std::exp2(std::clamp(std::round(each), -500.0, 500.0));
  return x;
}

}  // namespace sparsa::detail
