// What the parts of the direct solver know of each other. All their matrices and blocks are in
// double precision.
#pragma once

#include "device/kernels/scalar.hpp"
#include "sparse/matrix.hpp"

namespace sparsa::detail {

class Factors {
 public:
  Factors() = default;
  Factors(const Factors&) = delete;
  Factors& operator=(const Factors&) = delete;
  virtual ~Factors() = default;

  /// x = op(A)^-1 x, for a column-major block without gaps, where the factors are.
  virtual void solve(View x, Op op) = 0;
};

/// As `with_scalar`, for the two wide types.
template <class Work>
decltype(auto) with_double(Dtype dtype, Work&& work) {
  if (is_complex(dtype)) return work(kernels::Complex<double>{});
  return work(double{});
}

}  // namespace sparsa::detail
