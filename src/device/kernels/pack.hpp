// Neighbouring elements of a row, which one instruction moves. With their arithmetic, a product
// takes them as one number, and so reads each entry and its index once for all of them.
#pragma once

#include "device/kernels/kernel.hpp"

namespace sparsa::kernels {

inline constexpr int pack_bytes = 16;

template <class T>
struct alignas(pack_bytes) Pack {
  using Element = T;
  static constexpr int size = pack_bytes / sizeof(T);
  T value[size];

  SPARSA_INLINE Pack& operator+=(Pack b) {
    SPARSA_UNROLL
    for (int i = 0; i < size; ++i) value[i] += b.value[i];
    return *this;
  }
  SPARSA_INLINE friend Pack operator+(Pack a, Pack b) { return a += b; }
  SPARSA_INLINE friend Pack operator*(Pack a, Pack b) {
    SPARSA_UNROLL
    for (int i = 0; i < size; ++i) a.value[i] = a.value[i] * b.value[i];
    return a;
  }
  SPARSA_INLINE friend Pack operator*(T a, Pack b) {
    SPARSA_UNROLL
    for (int i = 0; i < size; ++i) b.value[i] = a * b.value[i];
    return b;
  }
};

template <class P>
concept Packed = std::is_same_v<P, Pack<typename P::Element>>;

/// A scalar fills the pack.
template <class To, class From>
requires Packed<To> SPARSA_INLINE To convert(From a) {
  if constexpr (Packed<From>) {
    return a;
  } else {
    To filled;
    SPARSA_UNROLL
    for (int i = 0; i < To::size; ++i) filled.value[i] = a;
    return filled;
  }
}

#ifdef SPARSA_GPU
template <class T>
SPARSA_INLINE Pack<T> exchange(unsigned mask, Pack<T> pack, int distance) {
  SPARSA_UNROLL
  for (int i = 0; i < Pack<T>::size; ++i) pack.value[i] = exchange(mask, pack.value[i], distance);
  return pack;
}
#endif

}  // namespace sparsa::kernels
