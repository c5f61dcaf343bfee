// Checks on a solver's options.
#pragma once

#include <initializer_list>
#include <sparsa/solver.hpp>

namespace sparsa::detail {

/// Throws ValueError, with the choices, unless `value` is one of them.
void check_choice(std::string_view what, std::string_view value,
                  std::initializer_list<std::string_view> choices);

/// The text of the option `name` as a number. They throw ValueError if it is not one.
double parse_real(std::string_view name, std::string_view text);
Index parse_integer(std::string_view name, std::string_view text);

/// Throws ValueError for a value that no matrix could use.
void check_options(const SolverOptions& options);

}  // namespace sparsa::detail
