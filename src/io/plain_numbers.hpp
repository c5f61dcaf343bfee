// Plainly written numbers, at the speed that a large file needs. Each function moves `next` past
// its number, or returns false and leaves the number to the general parsers. The text must end in
// a line end, with eight readable bytes after it.
// With std::from_chars (GCC 12) or fast_float for the values, bench/read.py's files of full
// precision took up to 12% longer to read, and 19% with from_chars for the indices too. Neither
// takes 1D5.
#pragma once

#include <array>
#include <bit>
#include <cstring>

#include "io/numbers.hpp"

namespace sparsa::detail::io {

__extension__ using Wide = unsigned __int128;

/// Appends the digits at `next` to `value`, which wraps, and returns how many they were.
[[gnu::always_inline]] inline Index take_digits(const char*& next, std::uint64_t& value) {
  static constexpr std::array<std::uint32_t, 8> tens{1,     10,     100,     1000,
                                                     10000, 100000, 1000000, 10000000};
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  // Joins neighbouring digits into pairs, the pairs into fours, and those into one number.
  const auto number_of = [](std::uint64_t digits) {
    digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
    digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
    return (digits * 10000 + (digits >> 32)) & 0xffffffff;
  };
  for (const char* const start = next;; next += 8) {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, next, 8);
    if constexpr (std::endian::native == std::endian::big) bytes = __builtin_bswap64(bytes);
    bytes ^= '0' * each_byte;
    const std::uint64_t not_digits = (bytes | (bytes + (0x80 - 10) * each_byte)) & 0x80 * each_byte;
    if (not_digits != 0) {
      const int count = std::countr_zero(not_digits) / 8;
      value = value * tens[count] + number_of(bytes << 8 << (56 - 8 * count));
      next += count;
      return next - start;
    }
    value = value * 100000000 + number_of(bytes);
  }
}

/// A power of ten as (leading_bits + a fraction under 1.01) * 2^exponent.
struct PowerOfTen {
  std::uint64_t leading_bits;
  int exponent;
};

/// Within this, up to 19 digits make a double that is neither subnormal nor infinite.
inline constexpr int max_plain_exponent = 288;

inline constexpr auto powers_of_ten = [] {
  std::array<PowerOfTen, 2 * max_plain_exponent + 1> table{};
  for (const int direction : {1, -1}) {
    Wide bits = Wide{1} << 123;  // 124 bits, always cut short, so that times ten still fits
    int exponent = -123;
    for (int power = 0; power <= max_plain_exponent; ++power) {
      table[max_plain_exponent + direction * power] = {std::uint64_t(bits >> 60), exponent + 60};
      bits = direction > 0 ? bits * 10 : (bits << 4) / 10;
      if (direction < 0) exponent -= 4;
      for (; bits >> 124 != 0; ++exponent) bits >>= 1;
    }
  }
  return table;
}();

/// The bits of the double nearest to digits * 10^power, by the first step of the method in Lemire,
/// "Number parsing at a gigabyte per second". It gives up within its error of a tie.
inline bool round_to_double(std::uint64_t digits, Index power, std::uint64_t& bits) {
  bits = 0;
  if (digits == 0) return true;
  if (power < -max_plain_exponent || power > max_plain_exponent) return false;
  const PowerOfTen ten = powers_of_ten[power + max_plain_exponent];
  const int shift = std::countl_zero(digits);
  // Short of the true product by less than 3.
  const auto product = static_cast<std::uint64_t>(Wide{digits << shift} * ten.leading_bits >> 64);
  const int dropped = 10 + static_cast<int>(product >> 63);
  const std::uint64_t half = std::uint64_t{1} << (dropped - 1);
  const std::uint64_t rest = product & (2 * half - 1);
  const std::uint64_t biased_exponent = 1023 + 52 + ten.exponent + 64 + dropped - shift;
  // The significand's leading one, and any carry from rounding, add to the exponent.
  bits = ((biased_exponent - 1) << 52) + (product >> dropped) + std::uint64_t{rest > half};
  return half - rest > 3;
}

[[gnu::always_inline]] inline bool take_decimal(const char*& next, double& value) {
  const bool negative = *next == '-';
  next += int{negative} | int{*next == '+'};
  std::uint64_t digits = 0;
  Index whole = 0;
  for (; is_digit(*next); ++next, ++whole) digits = 10 * digits + (*next - '0');
  const Index counted = digits == 0 && whole == 1 ? 0 : whole;
  const Index decimals = *next == '.' ? take_digits(++next, digits) : 0;
  if (whole + decimals == 0 || counted + decimals > 19) return false;

  Index power = -decimals;
  if ((*next | 0x21) == 'e') {  // E, e, or Fortran's D or d
    const bool down = *++next == '-';
    next += int{down} | int{*next == '+'};
    const char* const start = next;
    Index exponent = 0;
    for (; is_digit(*next) && next - start < 4; ++next) exponent = 10 * exponent + (*next - '0');
    if (next == start || is_digit(*next)) return false;
    power += down ? -exponent : exponent;
  }
  std::uint64_t bits = 0;
  if (!round_to_double(digits, power, bits)) return false;
  value = std::bit_cast<double>(bits | std::uint64_t{negative} << 63);
  return true;
}

}  // namespace sparsa::detail::io
