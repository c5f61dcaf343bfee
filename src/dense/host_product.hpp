// Dense products on one thread of the host, by OpenBLAS.
#pragma once

#include "device/kernels/scalar.hpp"

namespace sparsa::detail {

/// C -= A B^T, for column-major C (m x n), A (m x k) and B (n x k) of double or Complex<double>.
/// Any number of threads may call it at once; each gets the same bits and needs no guard. Without
/// OpenBLAS it uses Eigen, which may throw std::bad_alloc.
template <class W>
void subtract_product(int m, int n, int k, const W* a, int a_stride, const W* b, int b_stride, W* c,
                      int c_stride);

}  // namespace sparsa::detail
