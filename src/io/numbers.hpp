// Numbers as files spell them. Nothing here depends on the locale.
#pragma once

#include <optional>
#include <sparsa/types.hpp>
#include <string>
#include <string_view>

namespace sparsa::detail::io {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string lower_case(std::string_view text);

/// The nearest double. Takes a plus sign, Fortran's 1D5 and 1.0-100, inf and nan.
double parse_real(std::string_view word);
/// Nothing for a word that is no number.
std::optional<double> try_real(std::string_view word);

/// A whole number, also in the form 3.0. Beyond 64 bits it saturates. `role` names it in errors.
Index parse_integer(std::string_view word, std::string_view role);

/// An index that counts from `base`, as one that counts from 0. `axis` is "row" or
/// "column".
std::int32_t parse_index(std::string_view word, std::string_view axis, Index size, Index base = 1);

/// Room enough for any one number.
inline constexpr Index max_number_bytes = 24;

/// Writes the shortest text that `parse_real` turns into the same bits, and returns its end.
char* print_number(char* to, double value);
char* print_number(char* to, Index value);

}  // namespace sparsa::detail::io
