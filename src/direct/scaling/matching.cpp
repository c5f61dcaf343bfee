#include "direct/scaling/matching.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/poll.hpp"
#include "direct/scaling/assignment.hpp"

namespace sparsa::detail {
namespace {

/// An entry costs minus its logarithm, and a dual is the logarithm of a scale. This is a factor
/// of 2.
constexpr Index cost_of_halving = 1 << 16;
constexpr int harmless_discount = cost_of_halving / 2;
constexpr Index largest_dual = 1000 * cost_of_halving;

template <class T>
int cost_of_entry(T value) {
  const double part = kernels::largest_part(value);
  if (part == 0 || !kernels::is_finite(value)) return forbidden_cost;
  double logarithm = std::log2(part);
  if constexpr (kernels::complex_type<T>) {
    logarithm += std::log2(kernels::squared(T{value.re / part, value.im / part})) / 2;
  }
  return static_cast<int>(std::lrint(-logarithm * cost_of_halving));
}

Buffer costs_of_entries(const Matrix& a) {
  Buffer costs = Buffer::of<int>(Device(), a.nnz());
  const auto fill = [&]<class T>(const T* values) {
    cpu::map(a.nnz(),
             [values, to = costs.as<int>()](Index k) { to[k] = cost_of_entry(values[k]); });
  };
  if (is_complex(a.dtype)) {
    fill(a.values.as<kernels::Complex<double>>());
  } else {
    fill(a.values.as<double>());
  }
  return costs;
}

double scale_of_dual(double dual) {
  return std::scalbn(1.0, static_cast<int>(std::lrint(dual / cost_of_halving)));
}

/// Trades a common factor between rows and columns. Returns whether all duals are then in range.
bool centre_duals(Assignment& match) {
  if (match.row_duals.empty()) return true;
  const auto rows = std::ranges::minmax(match.row_duals);
  const auto columns = std::ranges::minmax(match.column_duals);
  const Index least = std::min(rows.min, -columns.max);
  const Index most = std::max(rows.max, -columns.min);
  const Index shift = (least + most) / (2 * cost_of_halving) * cost_of_halving;
  for (Index& dual : match.row_duals) dual -= shift;
  for (Index& dual : match.column_duals) dual += shift;
  return std::max(most - shift, shift - least) <= largest_dual;
}

/// Ruiz's passes, from no scaling: each halves the logarithm of every line's largest entry.
void balance_largest_entries(const Pattern& pattern, const int* costs, Assignment& match) {
  constexpr int most_passes = 16;
  const kernels::PatternRef a = pattern.ref();
  std::ranges::fill(match.row_duals, 0);
  std::ranges::fill(match.column_duals, 0);
  std::vector<Index> in_rows;
  std::vector<Index> in_columns;
  bool moved = true;
  const auto move = [&](std::vector<Index>& duals, const std::vector<Index>& slacks) {
    for (Index i = 0; i < pattern.rows; ++i) {
      if (slacks[i] == forbidden_cost) continue;
      duals[i] = std::min(duals[i] + (slacks[i] >> 1), largest_dual);
      moved = moved || std::abs(slacks[i]) > cost_of_halving / 2;
    }
  };
  for (int pass = 0; pass < most_passes && std::exchange(moved, false); ++pass) {
    in_rows.assign(pattern.rows, forbidden_cost);
    in_columns.assign(pattern.rows, forbidden_cost);
    for (int row = 0; row < pattern.rows; ++row) {
      poll_at(row);
      for (Index k = a.begin(row); k < a.end(row); ++k) {
        if (costs[k] == forbidden_cost) continue;
        const int column = a.columns[k];
        const Index slack = costs[k] - match.row_duals[row] - match.column_duals[column];
        in_rows[row] = std::min(in_rows[row], slack);
        in_columns[column] = std::min(in_columns[column], slack);
      }
    }
    move(match.row_duals, in_rows);
    move(match.column_duals, in_columns);
  }
}

/// Pairs neighbours along the matching's cycles, and along the paths that a singular matrix leaves.
class CycleCutter {
 public:
  CycleCutter(const Pattern& pattern, const int* costs, const Assignment& match)
      : a_(pattern.ref()), costs_(costs), match_(match), partners_(pattern.rows, -1) {}

  std::vector<int> cut() && {
    const auto size = static_cast<int>(partners_.size());
    for (int row = 0; row < size; ++row) {
      if (match_.row_of_column[row] < 0) cut_from(row, false);
    }
    for (int row = 0; row < size; ++row) {
      poll_at(row + 1);
      if (partners_[row] < 0) cut_from(row, true);
    }
    return std::move(partners_);
  }

 private:
  /// Minus the logarithm of the scaled diagonal entry.
  Index weakness(int row) const {
    const Index k = a_.find(row, row);
    if (k < 0 || costs_[k] == forbidden_cost) return std::numeric_limits<Index>::max();
    return costs_[k] - match_.row_duals[row] - match_.column_duals[row];
  }

  void cut_from(int first, bool closed) {
    constexpr Index good_pivot = 4 * cost_of_halving;
    rows_.clear();
    for (int row = first; row >= 0 && partners_[row] < 0; row = match_.column_of_row[row]) {
      partners_[row] = row;
      rows_.push_back(row);
    }
    if (rows_.size() == 1) return;
    if (rows_.size() % 2 == 1) {
      // The best diagonal entry stays alone. A path must have an even number of rows on each side.
      auto alone = rows_.begin();
      for (std::size_t i = 0; i < rows_.size(); i += closed ? 1 : 2) {
        if (weakness(rows_[i]) < weakness(*alone)) alone = rows_.begin() + i;
      }
      std::rotate(rows_.begin(), alone + 1, rows_.end());
    } else if (closed && rows_.size() > 2 && shared_columns(1) > shared_columns(0)) {
      std::rotate(rows_.begin(), rows_.begin() + 1, rows_.end());
    }
    for (std::size_t i = 0; i + 1 < rows_.size(); i += 2) {
      if (std::max(weakness(rows_[i]), weakness(rows_[i + 1])) <= good_pivot) continue;
      std::swap(partners_[rows_[i]], partners_[rows_[i + 1]]);
    }
  }

  /// Over the pairs that start at `offset`. The more two rows share, the less fill their union
  /// adds.
  Index shared_columns(std::size_t offset) const {
    Index shared = 0;
    for (std::size_t i = offset; i < rows_.size(); i += 2) {
      const int other = rows_[(i + 1) % rows_.size()];
      for (Index k = a_.begin(rows_[i]); k < a_.end(rows_[i]); ++k) {
        shared += Index{a_.find(other, a_.columns[k]) >= 0};
      }
    }
    return shared;
  }

  kernels::PatternRef a_;
  const int* costs_;
  const Assignment& match_;
  std::vector<int> partners_;
  std::vector<int> rows_;
};

}  // namespace

Matching match_rows(const Matrix& a) {
  const Buffer costs = costs_of_entries(a);
  Assignment match = cheapest_assignment(*a.pattern, costs.as<int>(), harmless_discount);
  if (match.unmatched > 0 || !centre_duals(match)) {
    balance_largest_entries(*a.pattern, costs.as<int>(), match);
  }
  Matching result{std::move(match.column_of_row), std::vector<double>(a.rows()),
                  std::vector<double>(a.rows()), match.unmatched};
  std::ranges::transform(match.row_duals, result.row_scales.begin(), scale_of_dual);
  std::ranges::transform(match.column_duals, result.column_scales.begin(), scale_of_dual);
  // Where it can, an unmatched row keeps its own column, which adds no fill.
  for (int row = 0; row < a.rows() && match.unmatched > 0; ++row) {
    if (result.column_of_row[row] >= 0 || match.row_of_column[row] >= 0) continue;
    result.column_of_row[row] = match.row_of_column[row] = row;
  }
  int left = 0;
  for (int& column : result.column_of_row) {
    if (column >= 0) continue;
    while (match.row_of_column[left] >= 0) ++left;
    column = left++;
  }
  return result;
}

Pairing pair_rows(const Matrix& a) {
  const Buffer costs = costs_of_entries(a);
  Assignment match = cheapest_assignment(*a.pattern, costs.as<int>(), harmless_discount);
  const auto mean_dual = [&](Index i) {
    return static_cast<double>(match.row_duals[i] + match.column_duals[i]) / 2;
  };
  bool usable = match.unmatched == 0;
  for (Index i = 0; i < a.rows() && usable; ++i) usable = std::abs(mean_dual(i)) <= largest_dual;
  if (!usable) balance_largest_entries(*a.pattern, costs.as<int>(), match);
  Pairing result{CycleCutter(*a.pattern, costs.as<int>(), match).cut(),
                 std::vector<double>(a.rows()), match.unmatched};
  for (Index i = 0; i < a.rows(); ++i) result.scales[i] = scale_of_dual(mean_dual(i));
  return result;
}

}  // namespace sparsa::detail
