// What kernel bodies may use. They are compiled twice, by the C++ compiler and by nvcc, so they
// include only this folder's headers.
#pragma once

#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define SPARSA_INLINE __device__ __forceinline__
#define SPARSA_PRAGMA(text) _Pragma(#text)
#define SPARSA_UNROLL SPARSA_PRAGMA(unroll)
#define SPARSA_UNROLL_BY(count) SPARSA_PRAGMA(unroll count)
#else
#define SPARSA_INLINE [[gnu::always_inline]] inline
#define SPARSA_UNROLL
#define SPARSA_UNROLL_BY(count)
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
#else
  return *address;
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
