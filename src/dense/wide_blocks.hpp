// Blocks of vectors in double precision.
#pragma once

#include <sparsa/view.hpp>

#include "device/dispatch.hpp"
#include "device/kernels/scalar.hpp"

namespace sparsa::detail {

/// Fills a packed block with numbers in (-1, 1) that look random, and differ for each seed.
void fill_hashed(View block, Index seed);

}  // namespace sparsa::detail
