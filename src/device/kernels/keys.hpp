// The 32-bit keys of a sort.
#pragma once

#include <cstdint>

#include "device/kernels/portable.hpp"

namespace sparsa::kernels {

/// Gives a key's bits an unsigned rank that rises along the sorted array. The key's type and the
/// direction are run-time values, so that one compiled sort serves them all.
struct KeyRanking {
  static constexpr std::uint32_t magnitude = 0x7fffffff;
  static constexpr std::uint32_t infinity = 0x7f800000;

  /// What is inverted in a key whose top bit is set: a float's magnitude, or nothing.
  std::uint32_t inverted;
  std::uint32_t scale;
  std::uint32_t offset;
  bool is_float;
  bool is_signed;
  bool descending;

  static KeyRanking of(bool is_float, bool is_signed, bool descending) {
    const std::uint32_t sign = is_signed ? ~magnitude : 0;
    // Negating a rank and taking one off inverts it.
    return {is_float ? magnitude : 0,
            descending ? ~0U : 1,
            descending ? ~sign : sign,
            is_float,
            is_signed,
            descending};
  }

  SPARSA_INLINE std::uint32_t rank(std::uint32_t bits) const {
    if (inverted != 0) bits = canonical(bits);
    const auto negative = static_cast<std::uint32_t>(static_cast<std::int32_t>(bits) >> 31);
    return (bits ^ (negative & inverted)) * scale + offset;
  }

  /// One zero, and one NaN with every bit but the sign set.
  SPARSA_INLINE static std::uint32_t canonical(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
    return __float_as_uint(__fadd_rn(__uint_as_float(bits), 0));
#else
    return (bits & magnitude) > infinity ? magnitude : (bits & magnitude) == 0 ? 0 : bits;
#endif
  }
};

struct RankKeys {
  KeyRanking ranking;
  const std::uint32_t* keys;
  std::uint32_t* ranks;
  SPARSA_INLINE void operator()(Index i) const { ranks[i] = ranking.rank(keys[i]); }
};

/// A strided matrix of uint32, as int64 row by row.
struct WidenUnsigned {
  const std::uint32_t* from;
  Index cols;
  Index row_stride;
  Index col_stride;
  Index* to;
  SPARSA_INLINE void operator()(Index k) const {
    to[k] = from[k / cols * row_stride + k % cols * col_stride];
  }
};

}  // namespace sparsa::kernels
