// What kernel bodies may use. The C++ compiler, nvcc and clang for Vulkan each compile them, so
// they include only this folder's headers. SPARSA_GPU is defined for both kinds of GPU.
#pragma once

#include <cmath>
#include <cstdint>

#define SPARSA_PRAGMA(text) _Pragma(#text)
#ifdef __CUDACC__
#define SPARSA_GPU
#define SPARSA_INLINE __device__ __forceinline__
#define SPARSA_UNROLL SPARSA_PRAGMA(unroll)
#define SPARSA_UNROLL_BY(count) SPARSA_PRAGMA(unroll count)
#define SPARSA_SIMD SPARSA_UNROLL
#elif defined(SPARSA_SHADER)
#define SPARSA_GPU
#define SPARSA_INLINE inline
#define SPARSA_UNROLL SPARSA_PRAGMA(clang loop unroll(full))
#define SPARSA_UNROLL_BY(count) SPARSA_PRAGMA(unroll count)
#define SPARSA_SIMD SPARSA_UNROLL
#else
#define SPARSA_INLINE [[gnu::always_inline]] inline
#define SPARSA_UNROLL
#define SPARSA_UNROLL_BY(count)
#define SPARSA_SIMD _Pragma("omp simd")
#endif

namespace sparsa {
using Index = std::int64_t;
}

namespace sparsa::kernels {

inline constexpr int largest_int = 2147483647;

template <class T>
SPARSA_INLINE T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
SPARSA_INLINE T larger(T a, T b) {
  return a < b ? b : a;
}

/// A load of data that is read once, which should not push the vectors out of the cache.
template <class T>
SPARSA_INLINE T load_once(const T* address) {
#ifdef __CUDACC__
  return __ldcs(address);
#elif defined(SPARSA_SHADER)
  return __builtin_nontemporal_load(address);
#else
  return *address;
#endif
}

/// A load and a store of a place that other threads may write meanwhile. Only code that is right
/// with the old value and with the new may use them.
template <class T>
SPARSA_INLINE T load_shared(const T* address) {
#ifdef __CUDACC__
  return *address;
#elif defined(SPARSA_SHADER)
  return shader::load_racing(address);
#else
  return __atomic_load_n(address, __ATOMIC_RELAXED);
#endif
}

template <class T>
SPARSA_INLINE void store_shared(T* address, T value) {
#ifdef __CUDACC__
  *address = value;
#elif defined(SPARSA_SHADER)
  shader::store_racing(address, value);
#else
  __atomic_store_n(address, value, __ATOMIC_RELAXED);
#endif
}

/// Returns the old value. Floats are never added atomically, as the order would vary.
SPARSA_INLINE int atomic_add(int* address, int value) {
#ifdef __CUDACC__
  return atomicAdd(address, value);
#else
  return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
#endif
}

SPARSA_INLINE void atomic_or(unsigned* address, unsigned bits) {
#ifdef __CUDACC__
  atomicOr(address, bits);
#else
  __atomic_fetch_or(address, bits, __ATOMIC_RELAXED);
#endif
}

/// Stores `desired` if the old value, which it returns, is `expected`.
SPARSA_INLINE int atomic_cas(int* address, int expected, int desired) {
#ifdef __CUDACC__
  return atomicCAS(address, expected, desired);
#else
  __atomic_compare_exchange_n(address, &expected, desired, false, __ATOMIC_RELAXED,
                              __ATOMIC_RELAXED);
  return expected;
#endif
}

/// Returns the old value.
SPARSA_INLINE int atomic_min(int* address, int value) {
#ifdef __CUDACC__
  return atomicMin(address, value);
#elif defined(SPARSA_SHADER)
  return __atomic_fetch_min(address, value, __ATOMIC_RELAXED);
#else
  int old = __atomic_load_n(address, __ATOMIC_RELAXED);
  while (value < old && !__atomic_compare_exchange_n(address, &old, value, true, __ATOMIC_RELAXED,
                                                     __ATOMIC_RELAXED)) {
  }
  return old;
#endif
}

SPARSA_INLINE int count_bits(unsigned bits) {
#ifdef __CUDACC__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

/// The place of the lowest bit that is set.
SPARSA_INLINE int lowest_bit(unsigned bits) {
#ifdef __CUDACC__
  return __ffs(static_cast<int>(bits)) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

/// The first position in [begin, end) whose element is not below `value`.
template <class T, class Position>
SPARSA_INLINE Position lower_bound(const T* sorted, Position begin, Position end, T value) {
  while (begin < end) {
    const Position middle = begin + (end - begin) / 2;
    if (sorted[middle] < value) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

}  // namespace sparsa::kernels
