#include "solve/options.hpp"

#include <cmath>

#include "core/message.hpp"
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

}  // namespace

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
    if (name == "rtol") options.rtol = detail::parse_real(name, value);
    if (name == "atol") options.atol = detail::parse_real(name, value);
    if (name == "maxiter") options.maxiter = detail::parse_integer(name, value);
    if (name == "restart") options.restart = detail::parse_integer(name, value);
    if (name == "time_limit") options.time_limit = detail::parse_real(name, value);
    if (name == "nullspace") options.nullspace = std::string(value);
    if (name == "block_size") options.block_size = detail::parse_integer(name, value);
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
