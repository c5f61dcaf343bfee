// The GPU's teams: part of a warp, or a whole block. kernels::SingleLane describes the members.
#pragma once

#include "device/kernels/kernel.hpp"

namespace sparsa::cuda {

template <int Lanes>
struct WarpTeam {
  static constexpr int size = Lanes;
  void* memory;

  SPARSA_INLINE int rank() const { return threadIdx.x % Lanes; }
  SPARSA_INLINE void sync() const { __syncwarp(mask()); }
  SPARSA_INLINE WarpTeam subgroup() const { return {}; }
  template <class Scratch>
  SPARSA_INLINE Scratch& scratch() const {
    return *static_cast<Scratch*>(memory);
  }

  template <class T>
  SPARSA_INLINE T sum(T value) const {
#if __CUDA_ARCH__ >= 800
    if constexpr (Lanes == kernels::subgroup_size && std::is_integral_v<T> && sizeof(T) == 4) {
      return __reduce_add_sync(mask(), value);
    }
#endif
    return fold(value, [](T a, T b) { return a + b; });
  }
  SPARSA_INLINE int min(int value) const {
#if __CUDA_ARCH__ >= 800
    if constexpr (Lanes == kernels::subgroup_size) return __reduce_min_sync(mask(), value);
#endif
    return fold(value, [](int a, int b) { return kernels::smaller(a, b); });
  }
  SPARSA_INLINE int max(int value) const { return ~min(~value); }
  SPARSA_INLINE bool all(bool value) const { return __all_sync(mask(), value) != 0; }

  SPARSA_INLINE int sum_before(int value) const {
    int through = value;
    SPARSA_UNROLL
    for (int step = 1; step < Lanes; step *= 2) {
      const int earlier = __shfl_up_sync(mask(), through, step, Lanes);
      if (rank() >= step) through += earlier;
    }
    return through - value;
  }

 private:
  SPARSA_INLINE unsigned mask() const {
    return ~0U >> (32 - Lanes) << (threadIdx.x % kernels::subgroup_size / Lanes * Lanes);
  }

  template <class T, class Combine>
  SPARSA_INLINE T fold(T value, Combine combine) const {
    SPARSA_UNROLL
    for (int step = Lanes / 2; step > 0; step /= 2) {
      value = combine(value, kernels::exchange(mask(), value, step));
    }
    return value;
  }
};

template <int Lanes>
struct BlockTeam {
  static constexpr int size = Lanes;
  void* memory;

  SPARSA_INLINE int rank() const { return threadIdx.x; }
  SPARSA_INLINE void sync() const { __syncthreads(); }
  SPARSA_INLINE static WarpTeam<kernels::subgroup_size> subgroup() { return {}; }
  template <class Scratch>
  SPARSA_INLINE Scratch& scratch() const {
    return *static_cast<Scratch*>(memory);
  }

  template <class T>
  SPARSA_INLINE T sum(T value) const {
    return subgroup().sum(of_warp(subgroup().sum(value), warps, T{}));
  }
  SPARSA_INLINE int min(int value) const {
    return subgroup().min(of_warp(subgroup().min(value), warps, kernels::largest_int));
  }
  SPARSA_INLINE int max(int value) const { return ~min(~value); }
  SPARSA_INLINE bool all(bool value) const { return __syncthreads_and(value) != 0; }
  SPARSA_INLINE int sum_before(int value) const {
    return subgroup().sum_before(value) +
           subgroup().sum(of_warp(subgroup().sum(value), rank() / kernels::subgroup_size, 0));
  }

 private:
  static constexpr int warps = Lanes / kernels::subgroup_size;

  /// Gives lane i of each warp the value of warp i if i < count, and `otherwise` if not.
  template <class T>
  SPARSA_INLINE T of_warp(T value, int count, T otherwise) const {
    __shared__ T values[warps];
    __syncthreads();
    if (subgroup().rank() == 0) values[rank() / kernels::subgroup_size] = value;
    __syncthreads();
    return subgroup().rank() < count ? values[subgroup().rank()] : otherwise;
  }
};

}  // namespace sparsa::cuda
