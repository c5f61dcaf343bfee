#include "io/entries.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "device/cpu/parallel.hpp"
#include "io/malformed.hpp"
#include "io/numbers.hpp"
#include "sparse/construct.hpp"

namespace sparsa::detail::io {
namespace {

bool has_both_triangles(const Entries& entries) {
  constexpr Index run = Index{1} << 16;
  const auto* rows = entries.row_indices.as<std::int32_t>();
  const auto* cols = entries.col_indices.as<std::int32_t>();
  std::atomic<int> sides{0};
  parallel_for((entries.count + run - 1) / run, [&](Index part) {
    int seen = 0;
    for (Index k = part * run, end = std::min(k + run, entries.count); k < end; ++k) {
      seen |= int{rows[k] > cols[k]} + 2 * int{rows[k] < cols[k]};
    }
    sides |= seen;
  });
  return sides == 3;
}

bool agree_to_rounding(Scalar a, Scalar b) {
  const auto is_nan = [](Scalar z) { return std::isnan(z.real()) || std::isnan(z.imag()); };
  return a == b || (is_nan(a) && is_nan(b)) ||
         std::abs(a - b) < 1e-12 * std::min(std::abs(a), std::abs(b));
}

template <class T>
void drop_upper_twins(Entries& entries) {
  auto* rows = entries.row_indices.as<std::int32_t>();
  auto* cols = entries.col_indices.as<std::int32_t>();
  T* values = entries.values.as<T>();
  std::vector<std::pair<Index, Index>> by_place(entries.count);
  for (Index k = 0; k < entries.count; ++k) {
    by_place[k] = {Index{std::max(rows[k], cols[k])} << 32 | std::min(rows[k], cols[k]), k};
  }
  std::ranges::sort(by_place);

  std::vector<bool> dropped(entries.count);
  for (Index first = 0, end = 0; first < entries.count; first = end) {
    T lower_sum{};
    T upper_sum{};
    Index lower = -1;
    Index upper = -1;
    for (; end < entries.count && by_place[end].first == by_place[first].first; ++end) {
      const Index k = by_place[end].second;
      (rows[k] < cols[k] ? upper_sum : lower_sum) += values[k];
      (rows[k] < cols[k] ? upper : lower) = k;
    }
    if (lower < 0 || upper < 0) continue;
    if (!agree_to_rounding(mirrored(lower_sum, entries.symmetry), upper_sum)) {
      const auto [earlier, later] = std::minmax(lower, upper);
      const bool has_lines = entries.line_of != nullptr;
      reject_line(has_lines ? entries.line_of(later) : Malformed::no_line, "entry (",
                  rows[later] + 1, ", ", cols[later] + 1, ") contradicts entry (",
                  rows[earlier] + 1, ", ", cols[earlier] + 1, ")",
                  has_lines ? join(" on line ", entries.line_of(earlier)) : "",
                  " under the stated symmetry; give one triangle, or call the matrix general");
    }
    for (Index i = first; i < end; ++i) {
      const Index k = by_place[i].second;
      dropped[k] = rows[k] < cols[k];
    }
  }

  Index kept = 0;
  for (Index k = 0; k < entries.count; ++k) {
    if (dropped[k]) continue;
    rows[kept] = rows[k];
    cols[kept] = cols[k];
    values[kept++] = values[k];
  }
  entries.count = kept;
}

template <class T>
Dense unpack_triangle(const Entries& entries) {
  const Index n = entries.rows;
  Dense result(n, n, entries.dtype);
  const std::span<T> full = result.span<T>();
  const T* value = entries.values.as<T>();
  for (Index col = 0; col < n; ++col) {
    for (Index row = entries.symmetry == Symmetry::skew ? col + 1 : col; row < n; ++row, ++value) {
      full[col * n + row] = mirrored(*value, entries.symmetry);
      full[row * n + col] = *value;
    }
  }
  return result;
}

}  // namespace

Index parse_dimension(std::string_view word, std::string_view axis) {
  const Index size = parse_integer(word, join("number of ", axis));
  if (size < 0) reject("the number of ", axis, ", ", shown(word), ", is negative");
  if (size > max_dimension) {
    reject("the number of ", axis, ", ", shown(word),
           ", is past the limit of 2^31 - 1 = ", max_dimension);
  }
  return size;
}

Index parse_entry_count(std::string_view word) {
  const Index count = parse_integer(word, "number of entries");
  if (count < 0) reject("the number of entries, ", shown(word), ", is negative");
  if (count > max_entries) {
    reject("the number of entries, ", shown(word), ", is past the limit of 2^40");
  }
  return count;
}

void check_shape(const Shape& shape) {
  if (shape.symmetry != Symmetry::general && shape.rows != shape.cols) {
    reject("a matrix with a symmetry must be square, and this one is ", shape.rows, " x ",
           shape.cols);
  }
  if (shape.count > max_entries) {
    reject("a ", shape.rows, " x ", shape.cols, " array is past the limit of 2^40 entries");
  }
  if (shape.rows > free_rows && shape.rows > shape.count * max_rows_per_entry) {
    reject(shape.rows, " rows for ", shape.count, " entries is past the limit: over ", free_rows,
           " rows need an entry for every ", max_rows_per_entry);
  }
}

void drop_second_triangle(Entries& entries) {
  if (entries.symmetry == Symmetry::general || !has_both_triangles(entries)) return;
  is_complex(entries.dtype) ? drop_upper_twins<Scalar>(entries) : drop_upper_twins<double>(entries);
}

Dense assemble_dense(const Entries& entries) {
  if (entries.count == 0) return {entries.rows, entries.cols, entries.dtype};
  if (entries.symmetry != Symmetry::general) {
    return is_complex(entries.dtype) ? unpack_triangle<Scalar>(entries)
                                     : unpack_triangle<double>(entries);
  }
  return Dense(ConstView(entries.values.as(), entries.dtype, Device(), entries.rows, entries.cols,
                         1, entries.rows));
}

}  // namespace sparsa::detail::io
