// A minimum that many threads take at once.
#pragma once

#include "device/kernels/portable.hpp"

namespace sparsa::kernels {

/// An atomic_min that is skipped where it would change nothing. Nothing may raise the number
/// meanwhile, and then a stale look skips no change.
SPARSA_INLINE void lower_to(int* address, int value) {
#ifdef __CUDACC__
  const int seen = *static_cast<volatile int*>(address);
#else
  const int seen = __atomic_load_n(address, __ATOMIC_RELAXED);
#endif
  if (value < seen) atomic_min(address, value);
}

}  // namespace sparsa::kernels
