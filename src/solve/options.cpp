#include "solve/options.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <memory>

#include "amg/settings.hpp"
#include "device/message.hpp"

namespace sparsa {
namespace detail {
namespace {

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

void check_choice(std::string_view what, std::string_view value,
                  std::initializer_list<std::string_view> choices) {
  if (std::ranges::find(choices, value) != choices.end()) return;
  std::string list;
  for (const std::string_view choice : choices) list += join(list.empty() ? "" : ", ", choice);
  fail("unknown ", what, " \"", value, "\": the choices are ", list);
}

void check_options(const SolverOptions& options) {
  check_choice("method", options.method, {"auto", "cg", "bicgstab"});
  check_choice("preconditioner", options.preconditioner, {"auto", "none", "jacobi", "amg"});
  if (options.rtol) check_tolerance("rtol", *options.rtol);
  check_tolerance("atol", options.atol);
  if (options.maxiter && *options.maxiter < 0) {
    fail("maxiter must not be negative, but is ", *options.maxiter);
  }
  if (const auto* name = std::get_if<std::string>(&options.nullspace)) {
    check_choice("nullspace", *name, {"none", "constant"});
  }
  if (options.block_size < 0 || options.block_size > AmgSettings::max_block_size) {
    fail("block_size must be from 1 to ", AmgSettings::max_block_size, ", or 0 to detect it, not ",
         options.block_size);
  }
  check_choice("coarsening", options.coarsening,
               {"auto", "aggregation", "unsmoothed", "classical"});
  check_choice("smoother", options.smoother, {"auto", "chebyshev", "l1_jacobi"});
  check_choice("precision", options.precision, {"auto", "single", "double"});
  check_choice("reuse", options.reuse, {"auto", "keep", "refresh", "rebuild"});
}

}  // namespace detail

void SolverOptions::set(std::string_view name, std::string_view value) {
  detail::check_choice("option", name,
                       {"method", "preconditioner", "device", "rtol", "atol", "maxiter",
                        "nullspace", "block_size", "coarsening", "smoother", "precision", "reuse"});
  const auto assign = [&](SolverOptions& options) {
    if (name == "method") options.method = value;
    if (name == "preconditioner") options.preconditioner = value;
    if (name == "device") options.device = value == "auto" ? "auto" : Device(value).name();
    if (name == "rtol") options.rtol = detail::parse<double>(name, value);
    if (name == "atol") options.atol = detail::parse<double>(name, value);
    if (name == "maxiter") options.maxiter = detail::parse<Index>(name, value);
    if (name == "nullspace") options.nullspace = std::string(value);
    if (name == "block_size") options.block_size = detail::parse<Index>(name, value);
    if (name == "coarsening") options.coarsening = value;
    if (name == "smoother") options.smoother = value;
    if (name == "precision") options.precision = value;
    if (name == "reuse") options.reuse = value;
  };
  SolverOptions trial;
  assign(trial);
  detail::check_options(trial);
  assign(*this);
}

}  // namespace sparsa
