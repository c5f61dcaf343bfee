// From a run-time Dtype to a kernel's scalar type.
#pragma once

#include <limits>
#include <sparsa/types.hpp>

#include "device/kernels/scalar.hpp"

namespace sparsa::detail {

/// Returns work(T{}) for the kernel type T of a scalar dtype. Write work as `[&]<class T>(T)`.
template <class Work>
decltype(auto) with_scalar(Dtype dtype, Work&& work) {
  switch (dtype) {
    case Dtype::float32: return work(float{});
    case Dtype::complex64: return work(kernels::Complex<float>{});
    case Dtype::complex128: return work(kernels::Complex<double>{});
    default: return work(double{});
  }
}

/// As `with_scalar`, for float64 and complex128 alone.
template <class Work>
decltype(auto) with_wide(Dtype dtype, Work&& work) {
  return is_complex(dtype) ? work(kernels::Complex<double>{}) : work(double{});
}

template <class T>
T to_kernel(Scalar value) {
  return kernels::convert<T>(kernels::Complex<double>{value.real(), value.imag()});
}

constexpr bool is_single(Dtype dtype) {
  return dtype == Dtype::float32 || dtype == Dtype::complex64;
}

/// The same kind in double precision.
constexpr Dtype widened(Dtype dtype) {
  return is_complex(dtype) ? Dtype::complex128 : Dtype::float64;
}

/// The distance from 1 to the next number.
constexpr double epsilon_of(Dtype dtype) { return is_single(dtype) ? 0x1p-23 : 0x1p-52; }

constexpr double largest_finite(Dtype dtype) {
  return is_single(dtype) ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
}

}  // namespace sparsa::detail
