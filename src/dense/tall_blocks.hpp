// Dense products with tall blocks in double precision. The order of their sums depends only on the
// shapes and the device.
#pragma once

#include <sparsa/view.hpp>
#include <vector>

#include "dense/kernels/tall_blocks.hpp"

namespace sparsa::detail {

/// Up to kernels::most_blocks blocks, read as one, side by side. All blocks in a call have one
/// height, type and device, and rows without gaps. A block may have no columns.
using Blocks = std::vector<ConstView>;

/// result = left^H right. The result is on the host, of the blocks' type.
void gram(const Blocks& left, const Blocks& right, View result);

/// to = from weights. The weights are as a Gram matrix, and `to` does not overlap `from`.
void combine(const Blocks& from, ConstView weights, const std::vector<View>& to);

/// The CPU's twins of the kernels. The first adds to a packed, row-major result.
void gram_on_host(const kernels::SideBySide<const double>& left,
                  const kernels::SideBySide<const double>& right, Index rows, double* result);
void combine_on_host(const kernels::SideBySide<const double>& from, const double* weights,
                     Index pitch, const kernels::SideBySide<double>& to, Index rows);

}  // namespace sparsa::detail
