// Blocks of vectors in double precision.
#pragma once

#include <sparsa/view.hpp>

#include "device/kernels/scalar.hpp"

namespace sparsa::detail {

/// As `with_scalar`, for float64 and complex128 alone.
template <class Work>
decltype(auto) with_wide(Dtype dtype, Work&& work) {
  return is_complex(dtype) ? work(kernels::Complex<double>{}) : work(double{});
}

/// Fills a packed block with numbers in (-1, 1) that look random, and differ for each seed.
void fill_hashed(View block, Index seed);

}  // namespace sparsa::detail
