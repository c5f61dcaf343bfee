#include "solve/options.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <memory>
#include <numeric>
#include <vector>

#include "core/message.hpp"
#include "core/shown.hpp"
#include "precond/amg/settings.hpp"

namespace sparsa {
namespace detail {
namespace {

constexpr Index longest_restart = 1000;

void check_tolerance(const char* name, double value) {
  if (!std::isfinite(value) || value < 0) {
    fail(name, " must be a finite number that is not negative, not ", value);
  }
}

template <class Number>
Number parse(std::string_view name, std::string_view text) {
  std::string_view digits = text;
  if (digits.starts_with('+') && !digits.starts_with("+-")) digits.remove_prefix(1);
  Number number{};
  const char* end = digits.data() + digits.size();
  const auto parsed = std::from_chars(std::to_address(digits.begin()), end, number);
  if (parsed.ec == std::errc::result_out_of_range && parsed.ptr == end) {
    fail(name, " is ", shown(text), ", which is out of the range of ",
         std::is_integral_v<Number> ? "int64" : "float64");
  }
  if (parsed.ec != std::errc() || parsed.ptr != end) {
    fail(name, " must be ", std::is_integral_v<Number> ? "a whole number" : "a number", ", not ",
         shown(text));
  }
  return number;
}

/// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> now(b.size() + 1);
  std::iota(now.begin(), now.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    std::swap(older, old);
    std::swap(old, now);
    now[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      now[j] = std::min({old[j] + 1, now[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        now[j] = std::min(now[j], older[j - 2] + 1);
      }
    }
  }
  return now.back();
}

/// What other libraries call the same thing.
constexpr std::pair<std::string_view, std::string_view> synonyms[] = {
    {"lu", "direct"},
    {"cholesky", "direct"},
    {"ldl", "direct"},
    {"spsolve", "direct"},
    {"multigrid", "amg"},
    {"diagonal", "jacobi"},
    {"ichol", "ic"},
    {"tol", "rtol"},
    {"tolerance", "rtol"},
    {"m", "preconditioner"},
    {"solver", "method"},
    {"timeout", "time_limit"},
    {"max_iterations", "maxiter"}};

/// Empty if no choice is near enough to be what was meant.
std::string_view nearest(std::string_view given, std::initializer_list<std::string_view> choices) {
  std::string value(given.substr(0, 64));
  for (char& letter : value) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  for (const auto& [theirs, ours] : synonyms) {
    if (value == theirs && std::ranges::find(choices, ours) != choices.end()) return ours;
  }
  const auto distance = [&](std::string_view choice) {
    const std::size_t edits = edit_distance(value, choice);
    return value.size() >= 3 && choice.starts_with(value) ? std::min<std::size_t>(edits, 1) : edits;
  };
  const std::string_view best = std::ranges::min(choices, {}, distance);
  return 2 * distance(best) <= std::max(value.size(), best.size()) ? best : std::string_view();
}

}  // namespace

void check_choice(std::string_view what, std::string_view value,
                  std::initializer_list<std::string_view> choices) {
  if (std::ranges::find(choices, value) != choices.end()) return;
  std::string list;
  for (const std::string_view choice : choices) list += join(list.empty() ? "" : ", ", choice);
  const std::string_view meant = nearest(value, choices);
  fail("unknown ", what, " ", shown(value), ": the choices are ", list,
       meant.empty() ? "" : join("; did you mean \"", meant, "\"?"));
}

double parse_real(std::string_view name, std::string_view text) {
  return parse<double>(name, text);
}

Index parse_integer(std::string_view name, std::string_view text) {
  return parse<Index>(name, text);
}

void check_options(const SolverOptions& options) {
  check_choice("method", options.method, {"auto", "cg", "bicgstab", "gmres", "minres", "direct"});
  if (const auto* name = std::get_if<std::string>(&options.preconditioner)) {
    check_choice("preconditioner", *name,
                 {"auto", "none", "jacobi", "block_jacobi", "chebyshev", "ilu", "ic", "amg"});
  }
  if (options.rtol) check_tolerance("rtol", *options.rtol);
  check_tolerance("atol", options.atol);
  if (options.maxiter && *options.maxiter < 0) {
    fail("maxiter must not be negative, but is ", *options.maxiter);
  }
  if (options.restart < 1 || options.restart > longest_restart) {
    fail("restart must be from 1 to ", longest_restart, ", not ", options.restart);
  }
  if (options.time_limit && !(*options.time_limit >= 0)) {
    fail("time_limit must be a number of seconds that is not negative, not ", *options.time_limit);
  }
  if (const auto* name = std::get_if<std::string>(&options.nullspace)) {
    check_choice("nullspace", *name, {"auto", "none", "constant"});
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
  check_choice("verify", options.verify, {"error", "residual"});
}

}  // namespace detail

void SolverOptions::set(std::string_view name, std::string_view value) {
  detail::check_choice(
      "option", name,
      {"method", "preconditioner", "device", "rtol", "atol", "maxiter", "restart", "time_limit",
       "nullspace", "block_size", "coarsening", "smoother", "precision", "reuse", "verify"});
  const auto assign = [&](SolverOptions& options) {
    if (name == "method") options.method = value;
    if (name == "preconditioner") options.preconditioner = std::string(value);
    if (name == "device") options.device = value == "auto" ? "auto" : Device(value).name();
    if (name == "rtol") options.rtol = detail::parse<double>(name, value);
    if (name == "atol") options.atol = detail::parse<double>(name, value);
    if (name == "maxiter") options.maxiter = detail::parse<Index>(name, value);
    if (name == "restart") options.restart = detail::parse<Index>(name, value);
    if (name == "time_limit") options.time_limit = detail::parse<double>(name, value);
    if (name == "nullspace") options.nullspace = std::string(value);
    if (name == "block_size") options.block_size = detail::parse<Index>(name, value);
    if (name == "coarsening") options.coarsening = value;
    if (name == "smoother") options.smoother = value;
    if (name == "precision") options.precision = value;
    if (name == "reuse") options.reuse = value;
    if (name == "verify") options.verify = value;
  };
  SolverOptions trial;
  assign(trial);
  detail::check_options(trial);
  assign(*this);
}

}  // namespace sparsa
