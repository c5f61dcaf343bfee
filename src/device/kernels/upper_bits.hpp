// Magnitudes encoded as ints, to six digits, since team and atomic maxima take only ints.
#pragma once

#include <cstring>

#include "device/kernels/portable.hpp"

namespace sparsa::kernels {

/// Ordered as the magnitudes are.
SPARSA_INLINE int upper_bits(double size) {
  std::int64_t bits = 0;
  ::memcpy(&bits, &size, sizeof bits);
  return static_cast<int>(bits >> 32) & largest_int;
}

SPARSA_INLINE double from_upper_bits(int upper) {
  const std::int64_t bits = std::int64_t{upper} << 32;
  double size = 0;
  ::memcpy(&size, &bits, sizeof size);
  return size;
}

}  // namespace sparsa::kernels
