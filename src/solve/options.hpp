// A solver's options, as words, numbers and a tree.
#pragma once

#include <sparsa/solver.hpp>

#include "core/option_table.hpp"
#include "precond/tree/type.hpp"
#include "solve/set_options.hpp"

namespace sparsa::detail {

enum class Reuse { automatic, keep, refresh, rebuild };
enum class NullspaceWord { automatic, none, constant };
enum class Verify { error, residual };

/// Those that other kinds of options share, and those that are read from Settings.
extern const Parameter device_parameter, rtol_parameter, maxiter_parameter, time_limit_parameter,
    nullspace_parameter, reuse_parameter, verify_parameter;

OptionTable<SolverOptions> solver_options();

/// What can be read of the options without the matrix.
struct ReadOptions {
  /// Throws ValueError for a value that no matrix could use.
  explicit ReadOptions(const SolverOptions& options);

  Settings settings;
  /// Each is null or empty for "auto".
  const MethodType* method;
  Node tree;
  std::shared_ptr<const NodeSpec> preconditioner;
};

/// The option `device`, unless that is "auto" and the preconditioner has an operator: a solver
/// works where that does.
std::string device_asked(const SolverOptions& options);

}  // namespace sparsa::detail
