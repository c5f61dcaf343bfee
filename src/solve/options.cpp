#include "solve/options.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <initializer_list>
#include <memory>

#include "device/message.hpp"

namespace sparsa {
namespace detail {
namespace {

void check_choice(std::string_view what, std::string_view value,
                  std::initializer_list<std::string_view> choices) {
  if (std::ranges::find(choices, value) != choices.end()) return;
  std::string list;
  for (const std::string_view choice : choices) list += join(list.empty() ? "" : ", ", choice);
  fail("unknown ", what, " \"", value, "\": the choices are ", list);
}

void check_tolerance(const char* name, double value) {
  if (!std::isfinite(value) || value < 0) {
    fail(name, " must be a finite number that is not negative, not ", value);
  }
}

template <class Number>
Number parse(std::string_view name, std::string_view text) {
  std::string_view digits = text;
  if (digits.starts_with('+')) digits.remove_prefix(1);
  Number number{};
  const char* end = digits.data() + digits.size();
  const auto parsed = std::from_chars(std::to_address(digits.begin()), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end) {
    fail(name, " must be ", std::is_integral_v<Number> ? "a whole number" : "a number", ", not \"",
         text, "\"");
  }
  return number;
}

}  // namespace

void check_options(const SolverOptions& options) {
  check_choice("method", options.method, {"auto", "cg"});
  check_choice("preconditioner", options.preconditioner, {"auto", "none", "jacobi"});
  if (options.rtol) check_tolerance("rtol", *options.rtol);
  check_tolerance("atol", options.atol);
  if (options.maxiter && *options.maxiter < 0) {
    fail("maxiter must not be negative, but is ", *options.maxiter);
  }
}

}  // namespace detail

void SolverOptions::set(std::string_view name, std::string_view value) {
  detail::check_choice("option", name,
                       {"method", "preconditioner", "device", "rtol", "atol", "maxiter"});
  SolverOptions changed = *this;
  if (name == "method") changed.method = value;
  if (name == "preconditioner") changed.preconditioner = value;
  if (name == "device") changed.device = value == "auto" ? "auto" : Device(value).name();
  if (name == "rtol") changed.rtol = detail::parse<double>(name, value);
  if (name == "atol") changed.atol = detail::parse<double>(name, value);
  if (name == "maxiter") changed.maxiter = detail::parse<Index>(name, value);
  detail::check_options(changed);
  *this = std::move(changed);
}

}  // namespace sparsa
