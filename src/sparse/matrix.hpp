// A sparse matrix as the library's algorithms see it: a shared, immutable pattern and its values.
#pragma once

#include <memory>
#include <sparsa/view.hpp>

#include "device/buffer.hpp"
#include "device/cpu/launch.hpp"
#include "sparse/kernels/csr.hpp"
#include "sparse/lazy.hpp"

namespace sparsa::detail {

struct RowLayout;
struct TransposedPattern;

/// Index offsets and int columns, sorted and distinct in each row.
struct Pattern {
  Device device;
  Index rows = 0;
  Index cols = 0;
  Index nnz = 0;
  Index longest_row = 0;
  Buffer offsets;
  Buffer columns;

  /// The cached layout for products. It does not depend on the values.
  Lazy<std::shared_ptr<const RowLayout>> layout;
  Lazy<TransposedPattern> transposed;

  kernels::PatternRef ref() const { return {offsets.as<Index>(), columns.as<int>()}; }
  double mean_row() const { return rows > 0 ? static_cast<double>(nnz) / double(rows) : 0; }
  /// For a sweep whose lanes share each row's entries.
  Extent row_extent(int vectors = 1) const;
  /// The same with fewer lanes, for one that writes no entries and has much to do after each row.
  Extent summary_extent(int vectors = 1) const;
  Index bytes() const { return offsets.bytes() + columns.bytes(); }
};

using PatternPtr = std::shared_ptr<const Pattern>;

struct TransposedPattern {
  PatternPtr pattern;
  /// For each of its entries, the Index of that entry in the original.
  Buffer order;
};

struct Matrix {
  PatternPtr pattern;
  Dtype dtype = Dtype::float64;
  Buffer values;

  Device device() const { return pattern->device; }
  Index rows() const { return pattern->rows; }
  Index cols() const { return pattern->cols; }
  Index nnz() const { return pattern->nnz; }
  View value_view() const { return {values.as(), dtype, device(), nnz()}; }

  template <class T>
  kernels::CsrRef<T> ref() const {
    return {pattern->ref(), values.as<T>()};
  }
};

PatternPtr make_pattern(Index rows, Index cols, Index nnz, Buffer offsets, Buffer columns);
/// What the host must know of a pattern's rows.
struct RowCounts {
  Index entries = 0;
  Index longest = 0;
};
RowCounts measure_rows(const Buffer& offsets, Index rows);
/// As `scan`, from the rows' lengths to their offsets. With the result, a GPU need not wait again
/// to make the pattern.
RowCounts scan_rows(const Buffer& lengths, Index rows);
PatternPtr make_pattern(Index rows, Index cols, RowCounts counts, Buffer offsets, Buffer columns);
/// The same pattern if it is already there.
PatternPtr pattern_on(const PatternPtr& pattern, Device device);
/// They may be on different devices.
bool same_pattern(const Pattern& a, const Pattern& b);
/// The int row of each entry.
Buffer expand_rows(const Pattern& pattern);
/// The row and column of a stored entry, for a message.
std::pair<Index, Index> place_of(const Pattern& pattern, Index entry);

/// With values that are not yet set.
Matrix allocate_values(PatternPtr pattern, Dtype dtype);
TransposedPattern transpose_pattern(const Pattern& a);
/// The transposed pattern is cached in A's.
Matrix transposed(const Matrix& a, bool conjugated);
/// The same into a matrix that `transposed` made for this pattern.
void transpose_values(const Matrix& a, bool conjugated, const Matrix& result);
/// Made on first use, and kept by the pattern.
const TransposedPattern& transposed(const Pattern& a);

/// to[i] = from[positions[i]], for scalars.
void gather(ConstView from, const Buffer& positions, View to);
/// The same for ints.
Buffer gather_indices(const Buffer& from, const Buffer& positions, Index count);
/// The offsets of `count` entries whose int rows are sorted.
Buffer offsets_of_sorted(const Buffer& sorted_rows, Index count, Index rows);

}  // namespace sparsa::detail
