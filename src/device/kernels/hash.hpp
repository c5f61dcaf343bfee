// Deterministic pseudo-random numbers, by hashing.
#pragma once

#include <cstdint>

#include "device/kernels/portable.hpp"

namespace sparsa::kernels {

SPARSA_INLINE std::uint64_t mix_bits(std::uint64_t bits) {
  bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
  return (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9;
}

/// For each salt, a permutation of the numbers below 2^31, so no two indices tie.
SPARSA_INLINE unsigned scramble(Index index, unsigned salt = 0) {
  constexpr unsigned mask = 0x7fffffff;
  unsigned x = (static_cast<unsigned>(index) + salt * 0x9e3779b9U + 0x2545f491U) & mask;
  x = (x ^ x >> 16) * 0x21f0aaadU & mask;
  x = (x ^ x >> 15) * 0x735a2d97U & mask;
  return x ^ x >> 15;
}

}  // namespace sparsa::kernels
