// What the suites of the C++ interface include.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "support/placed.hpp"
#include "support/reference.hpp"

using namespace sparsa;
using namespace support;
using namespace std::complex_literals;

using Indices = std::vector<Index>;
using Reals = std::vector<double>;
using Words = std::vector<std::uint32_t>;

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr std::array all_dtypes = {Dtype::float32, Dtype::float64, Dtype::complex64,
                                          Dtype::complex128};
inline constexpr std::array all_ops = {Op::none, Op::transpose, Op::adjoint};
inline constexpr std::array all_algorithms = {Algorithm::automatic, Algorithm::vendor};

/// `size` elements of a vector, `stride` apart, from `first` on.
inline View slice(Vector& vector, Index first, Index size, Index stride = 1) {
  return {static_cast<char*>(vector.view().data) + first * size_of(vector.dtype()), vector.dtype(),
          vector.device(), size, stride};
}

/// The error of a solve that must not converge.
inline ConvergenceError failure_of(const std::function<void()>& solve) {
  try {
    solve();
  } catch (const ConvergenceError& error) {
    return error;
  }
  throw std::logic_error("the solve converged, and it should not have");
}
