// Options as text. Each line of the input is "name=value", and goes to every kind of options,
// through C and through C++.
#include <sparsa/sparsa.h>

#include <cmath>
#include <cstdint>
#include <sparsa/eigenvalues.hpp>
#include <sparsa/lstsq.hpp>
#include <sparsa/solver.hpp>
#include <sstream>
#include <tuple>

#include "require.hpp"
#include "solve/set_options.hpp"

namespace {

using namespace sparsa;
using fuzz::require;

auto fields(const SolverOptions& o) {
  return std::tuple(o.method, std::get<std::string>(o.preconditioner), o.device, o.rtol, o.atol,
                    o.maxiter, o.restart, o.deflation, o.time_limit,
                    std::get<std::string>(o.nullspace), o.block_size, o.coarsening, o.smoother,
                    o.precision, o.reuse, o.verify, o.warm_start, o.tree.text());
}

auto fields(const LstsqOptions& o) {
  return std::tuple(o.method, o.damp, o.scaling, o.device, o.rtol, o.maxiter);
}

auto fields(const EigenOptions& o) {
  return std::tuple(o.k, o.which, o.sigma, o.method, o.device, o.rtol, o.maxiter, o.basis,
                    o.time_limit, std::get<std::string>(o.preconditioner));
}

/// An accepted number is the one that the C library reads.
template <class Options>
void check_number(const Options& options, const std::string& name, const std::string& value) {
  char* end = nullptr;
  if (name == "rtol") {
    const double rtol = std::strtod(value.c_str(), &end);
    require(options.rtol == rtol && std::isfinite(rtol) && rtol >= 0, "rtol is as given", value);
  } else if (name == "maxiter") {
    const Index maxiter = std::strtoll(value.c_str(), &end, 10);
    require(options.maxiter == maxiter && maxiter >= 0, "maxiter is as given", value);
  }
  require(end == nullptr || *end == '\0', "all of a number is read", value);
}

template <class Options>
sparsa_status set_and_check(Options& options, const std::string& name, const std::string& value) {
  const auto before = fields(options);
  sparsa_status status = SPARSA_OK;
  try {
    options.set(name, value);
    check_number(options, name, value);
    return status;
  } catch (const ValueError&) {
    status = SPARSA_VALUE_ERROR;
  } catch (const DeviceError&) {
    status = SPARSA_DEVICE_ERROR;
  }
  require(fields(options) == before, "a refusal changes nothing", name);
  return status;
}

/// Dotted keys are checked only once the tree is whole.
void check_tree(const SolverOptions& options) {
  try {
    detail::check_options(options);
  } catch (const ValueError& error) {
    require(fuzz::is_short_plain_line(error.what()), "an error is one short line", error.what());
  }
}

template <class Options, class Handle>
Options check_options(const std::string& text, sparsa_status (*create)(Handle**),
                      sparsa_status (*set)(Handle*, const char*, const char*),
                      sparsa_status (*release)(Handle*)) {
  Options options;
  Handle* handle = nullptr;
  require(create(&handle) == SPARSA_OK, "options are made");
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t equals = std::min(line.find('='), line.size());
    const std::string name = line.substr(0, equals);
    const std::string value = line.substr(std::min(equals + 1, line.size()));
    const sparsa_status expected = set_and_check(options, name, value);
    // C sees a string only up to a null, and takes k from its arrays.
    if (line.find('\0') != std::string::npos || name == "k") continue;
    require(set(handle, name.c_str(), value.c_str()) == expected, "C and C++ agree", line);
    if (expected == SPARSA_OK) continue;
    const std::string message = sparsa_error_message();
    require(fuzz::is_short_plain_line(message), "an error is one short line", message);
  }
  release(handle);
  return options;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  check_tree(check_options<SolverOptions>(text, sparsa_solver_options_create,
                                          sparsa_solver_options_set, sparsa_solver_options_free));
  check_options<LstsqOptions>(text, sparsa_lstsq_options_create, sparsa_lstsq_options_set,
                              sparsa_lstsq_options_free);
  check_options<EigenOptions>(text, sparsa_eigen_options_create, sparsa_eigen_options_set,
                              sparsa_eigen_options_free);
  return 0;
}
