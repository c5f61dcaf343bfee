// Making a Csr from arrays that the library has filled itself, so that nothing is checked or
// copied.
#pragma once

#include <sparsa/sparse.hpp>

#include "device/buffer.hpp"

namespace sparsa::detail {

/// Rows and columns must each be at most this.
inline constexpr Index max_dimension = 2147483647;

/// int64 offsets, and int32 columns that are sorted and distinct in each row.
Csr adopt_csr(Index rows, Index cols, Index nnz, Dtype dtype, Buffer offsets, Buffer columns,
              Buffer values);

/// `count` triplets in any order, with int32 indices that are in range. Duplicates are summed in
/// the order given. The result does not remember that order, and may share the buffers.
Csr adopt_triplets(Index rows, Index cols, Index count, Dtype dtype, const Buffer& row_indices,
                   const Buffer& col_indices, const Buffer& values);

}  // namespace sparsa::detail
