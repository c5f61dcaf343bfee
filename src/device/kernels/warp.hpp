// How the lanes of a GPU's warp work together. `mask` has the lanes that make the call, and each
// reads only from those.
#pragma once

#include "device/kernels/scalar.hpp"

namespace sparsa::kernels {

/// The lanes that exchange values without a barrier: CUDA's warp. On Vulkan it is the same for
/// every device, whatever the width of its own subgroups.
inline constexpr int subgroup_size = 32;

#ifdef SPARSA_GPU

SPARSA_INLINE unsigned thread_in_block() {
#ifdef __CUDACC__
  return threadIdx.x;
#else
  return shader::thread_in_block();
#endif
}

/// Lets the lanes read what the others have written.
SPARSA_INLINE void sync_warp([[maybe_unused]] unsigned mask) {
#ifdef __CUDACC__
  __syncwarp(mask);
#else
  shader::sync_warp();
#endif
}

/// The value of the lane whose number is this one's xor `distance`.
template <class T>
SPARSA_INLINE T exchange([[maybe_unused]] unsigned mask, T value, int distance) {
  if constexpr (complex_type<T>) {
    return {exchange(mask, value.re, distance), exchange(mask, value.im, distance)};
  } else {
#ifdef __CUDACC__
    return __shfl_xor_sync(mask, value, distance);
#else
    return shader::exchange(value, distance);
#endif
  }
}

/// The value of lane `source`, in this lane's run of `lanes`.
template <class T>
SPARSA_INLINE T from_lane(unsigned mask, T value, int source, int lanes) {
#ifdef __CUDACC__
  return __shfl_sync(mask, value, source, lanes);
#else
  return exchange(mask, value, source ^ (thread_in_block() & (lanes - 1)));
#endif
}

/// The value of the lane `step` before this one in its run of `lanes`; its own if there is none.
template <class T>
SPARSA_INLINE T from_earlier_lane(unsigned mask, T value, int step, int lanes) {
#ifdef __CUDACC__
  return __shfl_up_sync(mask, value, step, lanes);
#else
  const int own = thread_in_block() & (lanes - 1);
  return from_lane(mask, value, own < step ? own : own - step, lanes);
#endif
}

#endif

}  // namespace sparsa::kernels
