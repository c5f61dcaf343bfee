// Reading the words and numbers that a caller gives as text.
#pragma once

#include <sparsa/types.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace sparsa::detail {

using Words = std::vector<std::string_view>;

/// The end of an error's message, or "" if no choice is near enough to be what was meant.
SPARSA_API std::string suggestion(std::string_view given, const Words& choices);

/// The place of `value` among the choices. Throws ValueError, with the nearest, if it has none.
std::size_t check_choice(std::string_view what, std::string_view value, const Words& choices);

/// "the choices are a, b; did you mean "b"?"
std::string choices_for(std::string_view value, const Words& choices);

/// The shortest text that reads back as this number.
std::string number_text(double number);

/// The text of the option `name` as a number. They throw ValueError if it is not one.
double parse_real(std::string_view name, std::string_view text);
Index parse_integer(std::string_view name, std::string_view text);

}  // namespace sparsa::detail
