// How a pattern's rows are arranged for products with vectors. It depends on no values.
#pragma once

#include "sparse/matrix.hpp"
#include "sparse/spmv/kernels/slices_build.hpp"

namespace sparsa::detail {

struct LayoutChoice {
  bool sliced = false;
  /// Longer rows are cut into segments, so that no thread is left with much more than its share.
  int long_row = kernels::largest_int;
  /// For each row of plain CSR.
  int lanes = 1;
  /// Whether to renumber the columns of slices and segments, if a few are far more popular.
  bool may_renumber = false;
};

/// By rule, from the pattern's device, size and row lengths.
LayoutChoice choose_layout(const Pattern& pattern);
/// The same among layouts that cost next to nothing to build.
LayoutChoice choose_plain_layout(const Pattern& pattern);

struct RowLayout : LayoutChoice {
  RowLayout(const Pattern& pattern, const LayoutChoice& choice);

  Index bytes() const;
  bool reads_csr() const { return !sliced || segment_count > 0; }
  Index slice_count() const { return slices.bytes() / Index{sizeof(kernels::Slice)}; }
  Index head_count() const { return heads.bytes() / Index{sizeof(kernels::SliceHead)}; }
  /// The pattern as the slices and segments number its columns.
  kernels::PatternRef columns_of(const Pattern& pattern) const {
    return {pattern.offsets.as<Index>(), (renumbered ? renumbered : pattern.columns).as<int>()};
  }
  kernels::SliceSource source(const Pattern& pattern) const {
    return {columns_of(pattern), pattern.rows, long_row, order.as<int>()};
  }

  /// As kernels::SlicedRows describes them.
  Buffer slices;
  Buffer heads;
  Buffer indices;
  Buffer order;

  Index segment_count = 0;
  Buffer segments;
  /// An int for each slot, and one more; null if no row is long.
  Buffer segment_starts;

  /// Null unless columns are renumbered: each entry's new column, and each new column's old one.
  Buffer renumbered;
  Buffer old_columns;
  Index used_columns = 0;

 private:
  void renumber_columns(const Pattern& pattern);
  void cut_long_rows(const Pattern& pattern);
  void build_slices(const Pattern& pattern);
  bool pads_much(const Pattern& pattern) const;
  void sort_rows(const Pattern& pattern);
};

/// The chosen layout, which the pattern keeps.
std::shared_ptr<const RowLayout> layout_of(const Pattern& pattern);

}  // namespace sparsa::detail
