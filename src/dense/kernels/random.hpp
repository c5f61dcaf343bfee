// Deterministic pseudo-random vectors.
#pragma once

#include "device/kernels/hash.hpp"
#include "device/kernels/kernel.hpp"

namespace sparsa::kernels {

/// A number in (-1, 1) that looks random, for each position and seed.
template <class T>
SPARSA_INLINE T hashed_scalar(Index position, Index seed) {
  const std::uint64_t bits = mix_bits(mix_bits(mix_bits(seed + 1) + position) + 1);
  const auto part = [](std::uint64_t half) { return (double(half) + 0.5) * 0x1p-31 - 1; };
  return convert<T>(Complex<double>{part(bits >> 32), part(bits & 0xffffffff)});
}

template <class T>
struct FillHashed {
  T* x;
  Index seed;
  SPARSA_INLINE void operator()(Index i) const { x[i] = hashed_scalar<T>(i, seed); }
};

/// y = x, with signs that a hash of the row picks. They may be the same block.
template <class T>
struct MixSigns {
  const T* x;
  T* y;
  SPARSA_INLINE void operator()(Cell at) const {
    y[at.index()] = mix_bits(mix_bits(at.row + 1)) >> 63 != 0 ? -x[at.index()] : x[at.index()];
  }
};

}  // namespace sparsa::kernels
