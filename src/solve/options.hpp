// A solver's options, as words, numbers and a tree.
#pragma once

#include <limits>
#include <sparsa/solver.hpp>

#include "precond/tree/type.hpp"
#include "solve/set_options.hpp"

namespace sparsa::detail {

enum class Reuse { automatic, keep, refresh, rebuild };
enum class NullspaceWord { automatic, none, constant };
enum class Verify { error, residual };
enum class WarmStartWord { automatic, none };

/// Those that other kinds of options share, and those that are read from Settings.
extern const Parameter preconditioner_option, device_parameter, rtol_parameter, maxiter_parameter,
    time_limit_parameter, nullspace_parameter, reuse_parameter, verify_parameter,
    warm_start_parameter;

constexpr Parameter not_negative(std::string_view name) {
  return {.name = name,
          .kind = Parameter::Kind::real,
          .most = std::numeric_limits<double>::max(),
          .complaint = "must be a finite number that is not negative, not"};
}

/// What to store for an option: for a device, its full name. Throws for a name that no device or
/// descriptor has.
std::string accepted_text(const Parameter& parameter, std::string_view text);

/// What can be read of the options without the matrix.
struct ReadOptions {
  /// Throws ValueError for a value that no matrix could use.
  explicit ReadOptions(const SolverOptions& options);

  bool has_operators() const;

  Settings settings;
  /// Each is null or empty for "auto".
  const MethodType* method;
  Node tree;
  std::shared_ptr<const NodeSpec> preconditioner;
};

/// The option `device`; or, if that is "auto" and the preconditioner holds an operator, that
/// operator's device.
std::string device_asked(const SolverOptions& options);

}  // namespace sparsa::detail
