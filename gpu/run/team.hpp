// The GPU's teams: part of a warp, or a whole block. kernels::SingleLane describes the members.
#pragma once

#include "run/block.hpp"

namespace sparsa::gpu {

template <int Lanes>
struct WarpTeam {
  static constexpr int size = Lanes;
  void* memory;

  SPARSA_INLINE int rank() const { return thread_in_block() % Lanes; }
  SPARSA_INLINE void sync() const { kernels::sync_warp(mask()); }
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
  SPARSA_INLINE bool all(bool value) const {
#ifdef __CUDACC__
    return __all_sync(mask(), value) != 0;
#else
    return min(value ? 1 : 0) != 0;
#endif
  }

  template <class T>
  SPARSA_INLINE T sum_before(T value) const {
    T through = value;
    SPARSA_UNROLL
    for (int step = 1; step < Lanes; step *= 2) {
      const T earlier = kernels::from_earlier_lane(mask(), through, step, Lanes);
      if (rank() >= step) through += earlier;
    }
    return through - value;
  }

 private:
  SPARSA_INLINE unsigned mask() const {
    return ~0U >> (32 - Lanes) << (thread_in_block() % kernels::subgroup_size / Lanes * Lanes);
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

  SPARSA_INLINE int rank() const { return thread_in_block(); }
  SPARSA_INLINE void sync() const { sync_block(); }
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
  SPARSA_INLINE bool all(bool value) const { return !any_in_block(!value); }
  template <class T>
  SPARSA_INLINE T sum_before(T value) const {
    return subgroup().sum_before(value) +
           subgroup().sum(of_warp(subgroup().sum(value), rank() / kernels::subgroup_size, T{}));
  }

 private:
  static constexpr int warps = Lanes / kernels::subgroup_size;

  /// Gives lane i of each warp the value of warp i if i < count, and `otherwise` if not.
  template <class T>
  SPARSA_INLINE T of_warp(T value, int count, T otherwise) const {
    SPARSA_SHARED T values[warps];
    sync_block();
    if (subgroup().rank() == 0) values[rank() / kernels::subgroup_size] = value;
    sync_block();
    return subgroup().rank() < count ? values[subgroup().rank()] : otherwise;
  }
};

template <class K>
inline constexpr int scratch_bytes = 0;
template <kernels::HasScratch K>
inline constexpr int scratch_bytes<K> = (sizeof(typename K::Scratch) + 15) / 16 * 16;

/// What one thread does in a block of `teams`, whose scratch lies one after another in `memory`.
template <class K>
SPARSA_INLINE void run_teams(const K& kernel, const LaunchState& state, Block block, int teams,
                             char* memory) {
  using Team = std::conditional_t<(K::lanes > kernels::subgroup_size), BlockTeam<K::lanes>,
                                  WarpTeam<K::lanes>>;
  const int which = thread_in_block() / K::lanes;
  const Index i = Index{block.index} * teams + which;
  Team team{memory + which * scratch_bytes<K>};
  if (i < state.items && !stopped(state)) kernel(team, i);
}

}  // namespace sparsa::gpu
