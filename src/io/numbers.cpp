#include "io/numbers.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <optional>

#include "io/malformed.hpp"

namespace sparsa::detail::io {
namespace {

constexpr std::uint64_t significand_bits = (std::uint64_t{1} << 52) - 1;
constexpr std::uint64_t plain_nan_significand = std::uint64_t{1} << 51;

/// Rewrites a number in the one form that from_chars takes.
std::string standard_spelling(std::string_view word) {
  constexpr std::string_view typeset_minus = "\xe2\x88\x92";
  std::string text = lower_case(word);
  for (int signs = 0; signs < 2; ++signs) {
    const std::size_t at = text.find(typeset_minus);
    if (at != std::string::npos) text.replace(at, typeset_minus.size(), 1, '-');
  }
  if (text.starts_with('+') && !text.starts_with("+-")) text.erase(0, 1);
  const std::size_t at = text.find_first_not_of("0123456789.", 1);
  if (at == std::string::npos) return text;
  if (text[at] == 'd' || text[at] == 'q') text[at] = 'e';
  // Fortran drops the letter when the exponent takes three digits.
  const bool bare_exponent = (text[at] == '+' || text[at] == '-') && text.size() == at + 4;
  if (bare_exponent && text.find('.') < at) text.insert(at, 1, 'e');
  return text;
}

/// Restores the payload that `print_number` writes as nan(0x...).
double with_payload(double nan, std::string_view text) {
  std::uint64_t payload = 0;
  if (const std::size_t at = text.find("(0x"); at != std::string_view::npos) {
    std::from_chars(text.data() + at + 3, text.data() + text.size(), payload, 16);
  }
  payload &= significand_bits;
  const auto exponent = std::bit_cast<std::uint64_t>(nan) & ~significand_bits;
  const auto positive =
      std::bit_cast<double>(exponent | (payload ? payload : plain_nan_significand));
  return std::copysign(positive, text.starts_with('-') ? -1.0 : 1.0);
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return result;
}

std::optional<double> try_real(std::string_view word) {
  const std::string text = standard_spelling(word);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return {};
  if (error == std::errc::result_out_of_range) {  // from_chars does not say at which end
    static const locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
    value = strtod_l(text.c_str(), nullptr, c_locale);
    if (std::isinf(value)) reject("the value ", shown(word), " is too large for float64");
  }
  return std::isnan(value) ? with_payload(value, text) : value;
}

double parse_real(std::string_view word) {
  if (const auto value = try_real(word)) return *value;
  if (word.find(',') != std::string_view::npos) {
    reject("the value ", shown(word), " has a decimal comma or grouped digits; write it as 1234.5");
  }
  reject("the value ", shown(word), " is not a number");
}

Index parse_integer(std::string_view word, std::string_view role) {
  Index whole = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), whole);
  if (error == std::errc() && end == word.data() + word.size()) return whole;

  const auto value = try_real(word);
  if (!value || !std::isfinite(*value) || *value != std::floor(*value)) {
    reject("the ", role, " ", shown(word), " is not a whole number");
  }
  if (word.ends_with(".000") && word.size() <= 7) {
    reject("the ", role, " ", shown(word), " could mean thousands; write it without the point");
  }
  if (std::abs(*value) < 0x1p63) return static_cast<Index>(*value);
  return *value > 0 ? std::numeric_limits<Index>::max() : std::numeric_limits<Index>::min();
}

std::int32_t parse_index(std::string_view word, std::string_view axis, Index size, Index base) {
  const Index index = parse_integer(word, axis == "row" ? "row index" : "column index");
  if (index >= base && index < size + base) return static_cast<std::int32_t>(index - base);
  const std::string spelled = word.size() <= 18 ? join(index) : shown(word);
  if (index == 0 && base == 1) reject(axis, " index 0 is out of range: indices count from 1");
  reject(axis, " index ", spelled, " is out of range: the matrix has ", size, " ", axis, "s",
         index > std::numeric_limits<std::int32_t>::max() ? ", and the limit is 2^31 - 1" : "");
}

char* print_number(char* to, double value) {
  char* const limit = to + max_number_bytes;
  to = std::to_chars(to, limit, value).ptr;
  const std::uint64_t payload = std::bit_cast<std::uint64_t>(value) & significand_bits;
  if (!std::isnan(value) || payload == plain_nan_significand) return to;
  to = std::to_chars(std::copy_n("(0x", 3, to), limit, payload, 16).ptr;
  *to++ = ')';
  return to;
}

char* print_number(char* to, Index value) {
  return std::to_chars(to, to + max_number_bytes, value).ptr;
}

}  // namespace sparsa::detail::io
