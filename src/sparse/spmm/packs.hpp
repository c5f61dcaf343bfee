// Dense blocks as the block kernels read them: in rows of aligned 16-byte packs.
#pragma once

#include "dense/views.hpp"
#include "device/launch.hpp"
#include "sparse/spmm/kernels/block_product.hpp"

namespace sparsa::detail {

template <class T>
kernels::StridedRef<const T> input_ref(ConstView view) {
  return {static_cast<const T*>(view.data), view.row_stride, view.col_stride};
}

template <class T>
kernels::StridedRef<T> output_ref(View view) {
  return {static_cast<T*>(view.data), view.row_stride, view.col_stride};
}

/// Whether every row is a whole number of aligned packs.
bool is_made_of_packs(ConstView view);

/// A row-major block with `cols` rounded up to whole packs.
Block make_pack_rows(Device device, Dtype dtype, Index rows, Index cols);

/// The most columns that one launch takes over a block of this height: a multiple of every pack's
/// size. It keeps the rows in use within the cache, and bounds scratch memory.
Index columns_at_once(Index rows);

/// A copy in such a block, whose further columns are zero.
Block copy_to_pack_rows(ConstView source);

/// The sweep in which at most `most_cells` neighbouring threads each take `count` pieces, of
/// `size` elements, from a row.
struct Cover {
  Cover(Index rows, Index columns, int size, int count, int most_cells);
  Extent extent(int lanes = 1) const { return {tiling.items(), cells, lanes}; }

  kernels::Tiling tiling;
  int cells;
};

}  // namespace sparsa::detail
