// A file's entries as a Csr. Files nearly always come sorted by row or by column, and for those one
// stable counting sort by row, which mirrors as it goes, leaves every row in order.
#include <algorithm>
#include <atomic>
#include <utility>

#include "device/cpu/rounds.hpp"
#include "io/entries.hpp"
#include "sparse/construct.hpp"

namespace sparsa::detail::io {
namespace {

/// Calls task(first, end) for runs that together cover the numbers below `count`.
template <class Task>
void for_runs(Index count, const Task& task) {
  constexpr Index run = Index{1} << 14;
  const Index runs = (count + run - 1) / run;
  parallel_for(
      runs, [&](Index i) { task(i * run, std::min((i + 1) * run, count)); },
      runs > 1024 ? Sharing::even : Sharing::on_demand);
}

bool in_csr_order(const Entries& entries) {
  const auto* rows = entries.row_indices.as<std::int32_t>();
  const auto* cols = entries.col_indices.as<std::int32_t>();
  std::atomic<bool> sorted{true};
  for_runs(entries.count - 1, [&](Index first, Index end) {
    if (!sorted) return;
    int faults = 0;
    for (Index k = first; k < end; ++k) {
      faults |=
          int{rows[k] > rows[k + 1]} | (int{rows[k] == rows[k + 1]} & int{cols[k] >= cols[k + 1]});
    }
    if (faults != 0) sorted = false;
  });
  return sorted;
}

Buffer offsets_of_sorted_rows(const Entries& entries) {
  const auto* rows = entries.row_indices.as<std::int32_t>();
  Buffer result = Buffer::of<Index>(Device(), entries.rows + 1);
  auto* offsets = result.as<Index>();
  for_runs(entries.rows + 1, [&](Index first, Index end) {
    Index k = std::lower_bound(rows, rows + entries.count, first) - rows;
    for (Index row = first; row < end; ++row) {
      while (k < entries.count && rows[k] < row) ++k;
      offsets[row] = k;
    }
  });
  return result;
}

/// How many entries ahead memory is asked for, which pays where the rows are scattered.
constexpr Index lookahead = 32;

struct Rows {
  Buffer offsets;
  Buffer columns;
  Buffer values;
};

/// Each row gets its entries in the file's order.
template <class T>
Rows group_by_row(const Entries& entries) {
  const auto* rows = entries.row_indices.as<std::int32_t>();
  const auto* cols = entries.col_indices.as<std::int32_t>();
  const T* values = entries.values.as<T>();
  const Index n = entries.rows;
  const Symmetry symmetry = entries.symmetry;
  const bool mirror = symmetry != Symmetry::general;

  // A part has a cursor for every row, so there are no more parts than the entries can pay for.
  const Index parts = std::clamp<Index>(2 * entries.count / (n + 1), 1, thread_count());
  const Buffer cursor_memory = Buffer::of<Index>(Device(), parts * n).fill(0);
  auto* const cursors = cursor_memory.as<Index>();
  in_rounds(entries.count, parts, [&](Index part, Index begin, Index end) {
    Index* const counts = cursors + part * n;
    for (Index k = begin; k < end; ++k) {
      if (k + lookahead < end) __builtin_prefetch(counts + rows[k + lookahead], 1);
      ++counts[rows[k]];
      if (mirror) counts[cols[k]] += Index{rows[k] != cols[k]};
    }
  });

  Rows result{Buffer::of<Index>(Device(), n + 1), {}, {}};
  auto* const offsets = result.offsets.as<Index>();
  Index total = 0;
  for (Index row = 0; row < n; ++row) {
    offsets[row] = total;
    for (Index part = 0; part < parts; ++part)
      total += std::exchange(cursors[part * n + row], total);
  }
  offsets[n] = total;

  result.columns = with_pages(Buffer::of<std::int32_t>(Device(), total));
  result.values = with_pages(Buffer::of<T>(Device(), total));
  auto* const to_columns = result.columns.as<std::int32_t>();
  T* const to_values = result.values.as<T>();
  in_rounds(entries.count, parts, [&](Index part, Index begin, Index end) {
    Index* const cursor = cursors + part * n;
    const auto place = [&](std::int32_t row, std::int32_t col, T value) {
      const Index at = cursor[row]++;
      to_columns[at] = col;
      to_values[at] = value;
    };
    for (Index k = begin; k < end; ++k) {
      if (k + 2 * lookahead < end) {
        __builtin_prefetch(cursor + rows[k + 2 * lookahead], 1);
        __builtin_prefetch(to_columns + cursor[rows[k + lookahead]], 1);
        __builtin_prefetch(to_values + cursor[rows[k + lookahead]], 1);
      }
      place(rows[k], cols[k], values[k]);
      if (mirror && rows[k] != cols[k]) place(cols[k], rows[k], mirrored(values[k], symmetry));
    }
  });
  return result;
}

/// Sorts each row, keeping duplicates in their order, and says whether there are any.
template <class T>
bool sort_rows(const Rows& matrix, Index rows) {
  const auto* offsets = matrix.offsets.as<Index>();
  std::atomic<bool> duplicates{false};
  for_runs(rows, [&](Index first, Index end) {
    std::vector<std::pair<std::int32_t, Index>> order;
    std::vector<T> unsorted;
    for (Index row = first; row < end; ++row) {
      const Index length = offsets[row + 1] - offsets[row];
      const std::span columns(matrix.columns.as<std::int32_t>() + offsets[row], length);
      if (std::ranges::adjacent_find(columns, std::greater_equal()) == columns.end()) continue;
      T* const values = matrix.values.as<T>() + offsets[row];
      unsorted.assign(values, values + length);
      order.resize(length);
      for (Index k = 0; k < length; ++k) order[k] = {columns[k], k};
      std::ranges::sort(order);
      for (Index k = 0; k < length; ++k) {
        columns[k] = order[k].first;
        values[k] = unsorted[order[k].second];
      }
      if (!duplicates && std::ranges::adjacent_find(columns) != columns.end()) duplicates = true;
    }
  });
  return duplicates;
}

template <class T>
void sum_duplicates(Rows& matrix, Index rows) {
  auto* const offsets = matrix.offsets.as<Index>();
  auto* const columns = matrix.columns.as<std::int32_t>();
  T* const values = matrix.values.as<T>();
  Index kept = 0;
  for (Index row = 0, k = 0; row < rows; ++row) {
    for (; k < offsets[row + 1]; ++k) {
      if (kept > offsets[row] && columns[kept - 1] == columns[k]) {
        values[kept - 1] += values[k];
      } else {
        columns[kept] = columns[k];
        values[kept++] = values[k];
      }
    }
    offsets[row + 1] = kept;
  }
  matrix.columns = buffer_of(std::span(columns, kept));
  matrix.values = buffer_of(std::span(values, kept));
}

template <class T>
Csr assemble(Entries& entries) {
  Rows matrix;
  if (entries.symmetry == Symmetry::general && in_csr_order(entries)) {
    matrix = {offsets_of_sorted_rows(entries), entries.col_indices, entries.values};
  } else {
    matrix = group_by_row<T>(entries);
    entries.row_indices = entries.col_indices = entries.values = {};
    if (sort_rows<T>(matrix, entries.rows)) sum_duplicates<T>(matrix, entries.rows);
  }
  const Index nnz = matrix.offsets.as<Index>()[entries.rows];
  return adopt_csr(entries.rows, entries.cols, nnz, entries.dtype, matrix.offsets, matrix.columns,
                   matrix.values);
}

}  // namespace

Csr assemble_sparse(Entries entries) {
  drop_second_triangle(entries);
  return is_complex(entries.dtype) ? assemble<Scalar>(entries) : assemble<double>(entries);
}

}  // namespace sparsa::detail::io
