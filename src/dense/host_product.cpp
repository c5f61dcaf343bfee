#include "dense/host_product.hpp"

#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Core>
#include <complex>
#include <cstddef>

#include "dense/openblas.hpp"

namespace sparsa::detail {
namespace {

/// Up to this many multiply-adds a loop is about as quick, and OpenBLAS need not be loaded.
constexpr double most_for_a_loop = 1024;

template <class W>
void subtract_by_loop(int m, int n, int k, const W* a, std::ptrdiff_t a_stride, const W* b,
                      std::ptrdiff_t b_stride, W* __restrict c, std::ptrdiff_t c_stride) {
  for (int j = 0; j < n; ++j) {
    for (int l = 0; l < k; ++l) {
      const W factor = b[j + l * b_stride];
      for (int i = 0; i < m; ++i) c[i + j * c_stride] -= a[i + l * a_stride] * factor;
    }
  }
}

template <class W>
void subtract_by_eigen(int m, int n, int k, const W* a, int a_stride, const W* b, int b_stride,
                       W* c, int c_stride) {
  using Scalar = std::conditional_t<kernels::complex_type<W>, std::complex<double>, double>;
  using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;
  using Input = Eigen::Map<const Matrix, Eigen::Unaligned, Eigen::OuterStride<>>;
  using Output = Eigen::Map<Matrix, Eigen::Unaligned, Eigen::OuterStride<>>;
  Output(reinterpret_cast<Scalar*>(c), m, n, c_stride).noalias() -=
      Input(reinterpret_cast<const Scalar*>(a), m, k, a_stride) *
      Input(reinterpret_cast<const Scalar*>(b), n, k, b_stride).transpose();
}

}  // namespace

template <class W>
void subtract_product(int m, int n, int k, const W* a, int a_stride, const W* b, int b_stride, W* c,
                      int c_stride) {
  if (1.0 * m * n * k <= most_for_a_loop) {
    subtract_by_loop(m, n, k, a, a_stride, b, b_stride, c, c_stride);
  } else if (const OpenBlas* library = openblas()) {
    const W minus_one = kernels::convert<W>(-1.0);
    const W one = kernels::convert<W>(1.0);
    const auto gemm = kernels::complex_type<W> ? library->zgemm : library->dgemm;
    const OpenBlasCall call(*library);
    gemm("N", "T", &m, &n, &k, &minus_one, a, &a_stride, b, &b_stride, &one, c, &c_stride);
  } else {
    subtract_by_eigen(m, n, k, a, a_stride, b, b_stride, c, c_stride);
  }
}

using ComplexDouble = kernels::Complex<double>;
template void subtract_product(int, int, int, const double*, int, const double*, int, double*, int);
template void subtract_product(int, int, int, const ComplexDouble*, int, const ComplexDouble*, int,
                               ComplexDouble*, int);

}  // namespace sparsa::detail
