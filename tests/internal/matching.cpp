// Matchings and scalings, against brute force and against what their scales must achieve.
#include "direct/scaling/matching.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "direct/scaling/assignment.hpp"
#include "direct/scaling/equilibrate.hpp"
#include "sparse/sparse_data.hpp"
#include "support/models.hpp"
#include "support/support.hpp"

using namespace sparsa;
using namespace sparsa::detail;
using namespace support;

namespace {

/// Distinct entries of magnitudes 10^-decades to 10^decades, a few of them explicit zeros.
Model spread_entries(int n, int count, double decades, bool symmetric, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> exponent(-decades, decades);
  std::set<std::pair<int, int>> places;
  Model model{n, n};
  for (int k = 0; k < count; ++k) {
    const auto row = static_cast<int>(random() % n);
    const auto column = static_cast<int>(random() % n);
    const double size = random() % 16 == 0 ? 0 : std::pow(10, exponent(random));
    const Scalar value = seed % 2 == 0 ? Scalar(-size) : std::polar(size, double(k));
    if (places.emplace(row, column).second) model.add(row, column, value);
    if (symmetric && places.emplace(column, row).second) model.add(column, row, value);
  }
  return model;
}

Matrix host_matrix(const Model& model, unsigned seed = 0) {
  return matrix_of(model.csr(seed % 2 == 0 ? Dtype::float64 : Dtype::complex128));
}

/// The base-2 logarithm of each entry's scaled magnitude; of a zero, minus infinity.
std::map<std::pair<int, int>, double> scaled_logarithms(const Model& model,
                                                        const std::vector<double>& rows,
                                                        const std::vector<double>& columns) {
  std::map<std::pair<int, int>, double> logarithms;
  for (std::size_t k = 0; k < model.values.size(); ++k) {
    const auto row = static_cast<int>(model.row_indices[k]);
    const auto column = static_cast<int>(model.col_indices[k]);
    if (model.values[k] == 0.0) continue;
    logarithms[{row, column}] =
        std::log2(std::abs(model.values[k])) + std::log2(rows[row]) + std::log2(columns[column]);
  }
  return logarithms;
}

bool are_powers_of_two(const std::vector<double>& scales) {
  return std::ranges::all_of(scales, [](double scale) {
    return std::isnormal(scale) && scale == std::scalbn(1.0, std::ilogb(scale));
  });
}

/// The number of nonzero entries that a permutation picks, and the sum of their logarithms.
std::pair<int, double> picked(const std::map<std::pair<int, int>, double>& logarithms,
                              const std::vector<int>& columns) {
  std::pair<int, double> total;
  for (int row = 0; row < std::ssize(columns); ++row) {
    const auto found = logarithms.find({row, columns[row]});
    if (found != logarithms.end()) total = {total.first + 1, total.second + found->second};
  }
  return total;
}

/// Returns the scaled logarithms.
auto check_matching(const Model& model, const Matching& match, bool diagonal_is_large) {
  CHECK(std::ssize(std::set(match.column_of_row.begin(), match.column_of_row.end())) == model.rows);
  CHECK(std::ranges::min(match.column_of_row) == 0);
  CHECK((are_powers_of_two(match.row_scales) && are_powers_of_two(match.column_scales)));
  const auto logarithms = scaled_logarithms(model, match.row_scales, match.column_scales);
  double largest = 0;
  double least_matched = 0;
  for (const auto& [place, logarithm] : logarithms) {
    largest = std::max(largest, logarithm);
    if (match.column_of_row[place.first] != place.second) continue;
    least_matched = std::min(least_matched, logarithm);
  }
  CHECK(largest < 1.001);
  if (diagonal_is_large) CHECK(least_matched > -1.501);
  CHECK(picked(logarithms, match.column_of_row).first == model.rows - match.unmatched);
  return logarithms;
}

}  // namespace

TEST_CASE("a matching has the most entries, and the largest product of them") {
  for (unsigned seed = 0; seed < 120; ++seed) {
    CAPTURE(seed);
    const auto n = static_cast<int>(1 + seed % 6);
    const Model model = spread_entries(n, n * int(1 + seed % 5), seed % 7 * 5, false, seed);
    const Matching match = match_rows(host_matrix(model, seed));
    const auto logarithms = check_matching(model, match, match.unmatched == 0);
    std::vector<int> columns(n);
    std::iota(columns.begin(), columns.end(), 0);
    std::pair<int, double> best = picked(logarithms, columns);
    while (std::ranges::next_permutation(columns).found) {
      best = std::max(best, picked(logarithms, columns));
    }
    CHECK(match.unmatched == n - best.first);
    if (best.first == n) CHECK(picked(logarithms, match.column_of_row).second > best.second - 1e-3);
  }
}

TEST_CASE("a hard assignment is solved to within its discount") {
  // Most rows want the same few columns, so the searches are long.
  constexpr int n = 3000;
  std::mt19937 random(5);
  for (const int empty_columns : {0, 7}) {
    Model model{n, n};
    for (int row = 0; row < n; ++row) {
      std::set<int> columns{row};
      while (columns.size() < 6) columns.insert(static_cast<int>(random() % n));
      for (const int column : columns) {
        if (column >= empty_columns) model.add(row, column, std::exp2(1e-6 * row * column * 3));
      }
    }
    const Matrix a = host_matrix(model);
    std::vector<int> costs(a.nnz());
    std::transform(a.values.as<double>(), a.values.as<double>() + a.nnz(), costs.begin(),
                   [](double value) { return static_cast<int>(-1000 * std::log2(value)); });
    const auto solve = [&](int discount) {
      std::vector<int> lowered = costs;
      const Assignment match = cheapest_assignment(*a.pattern, lowered.data(), discount);
      CHECK((lowered != costs) == (discount > 0));
      CHECK(match.unmatched == empty_columns);
      Index total = 0;
      for (int row = 0; row < n && empty_columns == 0; ++row) {
        total += costs.at(a.pattern->ref().find(row, match.column_of_row[row]));
      }
      return total;
    };
    const Index excess = solve(100) - solve(0);
    CHECK((excess >= 0 && excess <= 100 * n));
    check_matching(model, match_rows(a), empty_columns == 0);
  }
}

TEST_CASE("a matching's scales never overflow") {
  // Making this diagonal the largest would take scales of 10^3000.
  const Model chain = banded(300, 300, {0, 1}, {1, 1e10});
  check_matching(chain, match_rows(host_matrix(chain)), false);
  const Model extremes = from_rows(3, 3, {0, 1e-300, 0, 1e300, 1e300, 0, 0, 1, 1e-300});
  check_matching(extremes, match_rows(host_matrix(extremes)), false);
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Model model = spread_entries(20, 70, 300, false, seed);
    check_matching(model, match_rows(host_matrix(model, seed)), false);
  }
}

TEST_CASE("paired rows share a large entry, and are paired only where a diagonal entry is weak") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    const auto n = static_cast<int>(2 + seed);
    const Model model = spread_entries(n, n * int(1 + seed % 5), seed % 7, true, seed);
    const Pairing pairs = pair_rows(host_matrix(model, seed));
    CHECK(are_powers_of_two(pairs.scales));
    const auto logarithms = scaled_logarithms(model, pairs.scales, pairs.scales);
    bool sound = std::ranges::all_of(logarithms, [](const auto& e) { return e.second < 1.001; });
    const auto at = [&](int row, int column) {
      return logarithms.contains({row, column}) ? logarithms.at({row, column}) : -HUGE_VAL;
    };
    for (int row = 0; row < n; ++row) {
      const int other = pairs.partners[row];
      if (other == row) continue;
      sound =
          sound && pairs.partners[other] == row && std::min(at(row, row), at(other, other)) < -2.9;
      sound = sound && at(row, other) > (pairs.unmatched == 0 ? -1.001 : -HUGE_VAL);
    }
    CHECK(sound);
  }
  // In a saddle point, each constraint needs a partner.
  Model saddle = tridiagonal(40);
  saddle.rows = saddle.cols = 50;
  for (int i = 0; i < 30; ++i) {
    saddle.add(40 + i % 10, i, 1 + i);
    saddle.add(i, 40 + i % 10, 1 + i);
  }
  const std::vector<int> partners = pair_rows(host_matrix(saddle)).partners;
  CHECK(std::all_of(partners.begin() + 40, partners.end(), [](int row) { return row < 30; }));
}

TEST_CASE("line scales bring 1-norms near 1, whatever the units") {
  on_each_device_and_dtype([](Device device, Dtype dtype) {
    const bool single = dtype == Dtype::float32 || dtype == Dtype::complex64;
    for (const bool symmetric : {false, true}) {
      Model model = poisson(7);
      model.rows = model.cols = 50;
      const Matrix plain = matrix_of(model.csr(dtype, device));
      LineScales scales(plain.pattern);
      scales.fit(plain, symmetric);
      CHECK(!scales.spans_decades());

      const auto unit = [&](Index i) { return std::pow(10, (i * 7 % 11 - 5) * (single ? 3 : 30)); };
      for (std::size_t k = 0; k < model.values.size(); ++k) {
        const Index row = model.row_indices[k];
        model.values[k] *= unit(row) * unit(symmetric ? model.col_indices[k] : row);
      }
      const Matrix a{plain.pattern, dtype, matrix_of(model.csr(dtype, device)).values};
      const Index allocations = memory_use(device).allocations;
      scales.fit(a, symmetric);
      CHECK(memory_use(device).allocations == allocations);
      CHECK(scales.spans_decades());

      const std::vector<double> rows = fetch(scales.rows.as<double>(), device, 50);
      const std::vector<double> columns = fetch(scales.columns.as<double>(), device, 50);
      CHECK((are_powers_of_two(rows) && are_powers_of_two(columns)));
      CHECK((rows[49] == 1 && columns[49] == 1 && (!symmetric || rows == columns)));
      std::vector<double> norms(2 * 49);
      for (const auto& [place, logarithm] : scaled_logarithms(model, rows, columns)) {
        norms[place.first] += std::exp2(logarithm);
        norms[49 + place.second] += std::exp2(logarithm);
      }
      CHECK(std::ranges::min(norms) > 0.24);
      CHECK(std::ranges::max(norms) < 8);
    }
  });
}
