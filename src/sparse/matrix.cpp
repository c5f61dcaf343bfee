#include "sparse/matrix.hpp"

#include <algorithm>
#include <bit>

#include "dense/views.hpp"
#include "device/dispatch.hpp"
#include "device/kernels/elementwise.hpp"
#include "device/launch.hpp"
#include "device/primitives.hpp"
#include "sparse/kernels/assembly.hpp"

namespace sparsa::detail {
namespace {

template <class T>
bool same_elements(const Buffer& a, const Buffer& b, Index count) {
  const Buffer beside = b.on(a.device());
  const kernels::FindDifference<T> compare{a.as<T>(), beside.as<T>()};
  return reduce(a.device(), {count}, compare).flagged(0) < 0;
}

}  // namespace

Extent Pattern::row_extent(int vectors) const {
  const auto mean = static_cast<Index>(mean_row());
  const Index wanted =
      std::clamp<Index>(std::max(mean / 2, longest_row / 256), 1, kernels::subgroup_size);
  const auto lanes = static_cast<int>(std::bit_floor(static_cast<unsigned>(wanted)));
  return {rows, vectors, lanes, mean + 1, longest_row > 8 * mean + 64};
}

Extent Pattern::summary_extent(int vectors) const {
  Extent extent = row_extent(vectors);
  if (!extent.uneven) extent.lanes = std::max(extent.lanes / 2, 1);
  return extent;
}

RowCounts measure_rows(const Buffer& offsets, Index rows) {
  using kernels::MeasureRows;
  const auto found = reduce(offsets.device(), {rows}, MeasureRows{offsets.as<Index>()});
  return {static_cast<Index>(found.value[MeasureRows::entries]),
          static_cast<Index>(found.value[MeasureRows::longest])};
}

RowCounts scan_rows(const Buffer& lengths, Index rows) {
  queue_scan(lengths, rows);
  return measure_rows(lengths, rows);
}

PatternPtr make_pattern(Index rows, Index cols, Index nnz, Buffer offsets, Buffer columns) {
  const RowCounts counts{nnz, measure_rows(offsets, rows).longest};
  return make_pattern(rows, cols, counts, std::move(offsets), std::move(columns));
}

PatternPtr make_pattern(Index rows, Index cols, RowCounts counts, Buffer offsets, Buffer columns) {
  auto pattern = std::make_shared<Pattern>();
  pattern->device = offsets.device();
  pattern->rows = rows;
  pattern->cols = cols;
  pattern->nnz = counts.entries;
  pattern->longest_row = counts.longest;
  pattern->offsets = std::move(offsets);
  pattern->columns = std::move(columns);
  return pattern;
}

PatternPtr pattern_on(const PatternPtr& pattern, Device device) {
  if (pattern->device == device) return pattern;
  return make_pattern(pattern->rows, pattern->cols, pattern->nnz, pattern->offsets.on(device),
                      pattern->columns.on(device));
}

bool same_pattern(const Pattern& a, const Pattern& b) {
  if (&a == &b) return true;
  return a.rows == b.rows && a.cols == b.cols && a.nnz == b.nnz &&
         same_elements<Index>(a.offsets, b.offsets, a.rows + 1) &&
         same_elements<int>(a.columns, b.columns, a.nnz);
}

Buffer expand_rows(const Pattern& pattern) {
  Buffer rows = Buffer::of<int>(pattern.device, pattern.nnz);
  sweep(pattern.device, pattern.row_extent(),
        kernels::ExpandRows{pattern.offsets.as<Index>(), rows.as<int>()});
  return rows;
}

std::pair<Index, Index> place_of(const Pattern& pattern, Index entry) {
  const Buffer on_host = pattern.offsets.on(Device());
  const Index* offsets = on_host.as<Index>();
  const Index row = std::upper_bound(offsets, offsets + pattern.rows + 1, entry) - offsets - 1;
  return {row, fetch(pattern.columns.as<int>() + entry, pattern.device)};
}

Matrix allocate_values(PatternPtr pattern, Dtype dtype) {
  Buffer values(pattern->device, pattern->nnz, size_of(dtype));
  return {std::move(pattern), dtype, std::move(values)};
}

TransposedPattern transpose_pattern(const Pattern& a) {
  // The sort is stable, so each new row keeps its entries in the order of the old rows.
  const SortedPairs sorted = sort_pairs(a.columns, {}, a.nnz, a.cols);
  return {make_pattern(a.cols, a.rows, a.nnz, offsets_of_sorted(sorted.keys, a.nnz, a.cols),
                       gather_indices(expand_rows(a), sorted.values, a.nnz)),
          sorted.values};
}

const TransposedPattern& transposed(const Pattern& a) {
  return a.transposed.get([&] { return transpose_pattern(a); });
}

Matrix transposed(const Matrix& a, bool conjugated) {
  Matrix result = allocate_values(transposed(*a.pattern).pattern, a.dtype);
  transpose_values(a, conjugated, result);
  return result;
}

void transpose_values(const Matrix& a, bool conjugated, const Matrix& result) {
  gather(a.value_view(), transposed(*a.pattern).order, result.value_view());
  if (conjugated && is_complex(a.dtype)) {
    copy_unchecked(result.value_view(), result.value_view(), true);
  }
}

void gather(ConstView from, const Buffer& positions, View to) {
  with_scalar(to.dtype, [&]<class T>(T) {
    map(to.device, to.rows,
        kernels::Gather<T>{static_cast<const T*>(from.data), positions.as<Index>(),
                           static_cast<T*>(to.data)});
  });
}

Buffer gather_indices(const Buffer& from, const Buffer& positions, Index count) {
  Buffer to = Buffer::of<int>(from.device(), count);
  map(to.device(), count,
      kernels::Gather<int>{from.as<int>(), positions.as<Index>(), to.as<int>()});
  return to;
}

Buffer offsets_of_sorted(const Buffer& sorted_rows, Index count, Index rows) {
  Buffer offsets = Buffer::of<Index>(sorted_rows.device(), rows + 1);
  map(offsets.device(), rows + 1,
      kernels::OffsetsOfSortedRows{sorted_rows.as<int>(), count, offsets.as<Index>()});
  return offsets;
}

}  // namespace sparsa::detail
