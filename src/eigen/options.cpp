// Checks on EigenOptions, and their text.
#include "solve/options.hpp"

#include "core/message.hpp"
#include "eigen/problem.hpp"

namespace sparsa {
namespace detail {
namespace {

/// "1.5", "2j" or "1.5-2e-3j".
Scalar parse_scalar(std::string_view name, std::string_view text) {
  if (!text.ends_with('j')) return parse_real(name, text);
  text.remove_suffix(1);
  std::size_t sign = text.find_last_of("+-");
  while (sign != text.npos && sign > 0 && (text[sign - 1] == 'e' || text[sign - 1] == 'E')) {
    sign = text.find_last_of("+-", sign - 1);
  }
  if (sign == text.npos || sign == 0) return {0, parse_real(name, text)};
  return {parse_real(name, text.substr(0, sign)), parse_real(name, text.substr(sign))};
}

/// Words from elsewhere, for which the nearest spelling would be no help.
void refuse_foreign_words(const EigenOptions& options) {
  const std::string& which = options.which;
  if (which == "nearest") fail("unknown which \"nearest\": sigma alone asks for the nearest");
  for (const auto& [code, ours] : {std::pair("SA", "\"smallest\""),
                                   {"SR", "\"smallest\""},
                                   {"LA", "\"largest\""},
                                   {"LR", "\"largest\""},
                                   {"LM", "\"magnitude\", or \"largest\" for svds"},
                                   {"SM", "a sigma of 0, or \"smallest\" for svds"}}) {
    if (which == code) fail("unknown which \"", code, "\": for that code of ARPACK's, give ", ours);
  }
  if (options.method == "lanczos" || options.method == "arnoldi") {
    fail("unknown method \"", options.method, "\": \"krylov\" is Lanczos or Arnoldi, as fits");
  }
}

}  // namespace

void check_options(const EigenOptions& options) {
  refuse_foreign_words(options);
  check_choice("which", options.which,
               {"auto", "smallest", "largest", "magnitude", "above", "below", "smallest_imaginary",
                "largest_imaginary"});
  check_choice("method", options.method, {"auto", "dense", "krylov", "shift_invert", "lobpcg"});
  if (options.sigma && !std::isfinite(std::abs(*options.sigma))) fail("sigma must be finite");
  if (options.basis < 0) fail("basis must not be negative, but is ", options.basis);
  check_options(SolverOptions{.preconditioner = options.preconditioner,
                              .rtol = options.rtol,
                              .maxiter = options.maxiter,
                              .time_limit = options.time_limit});
}

}  // namespace detail

void EigenOptions::set(std::string_view name, std::string_view value) {
  detail::check_choice("option", name,
                       {"k", "which", "sigma", "method", "device", "rtol", "maxiter", "basis",
                        "time_limit", "preconditioner"});
  const auto assign = [&](EigenOptions& options) {
    if (name == "k") options.k = detail::parse_integer(name, value);
    if (name == "which") options.which = value;
    if (name == "sigma") options.sigma = detail::parse_scalar(name, value);
    if (name == "method") options.method = value;
    if (name == "device") options.device = value == "auto" ? "auto" : Device(value).name();
    if (name == "rtol") options.rtol = detail::parse_real(name, value);
    if (name == "maxiter") options.maxiter = detail::parse_integer(name, value);
    if (name == "basis") options.basis = detail::parse_integer(name, value);
    if (name == "time_limit") options.time_limit = detail::parse_real(name, value);
    if (name == "preconditioner") options.preconditioner = std::string(value);
  };
  EigenOptions trial;
  assign(trial);
  detail::check_options(trial);
  assign(*this);
}

}  // namespace sparsa
