// What the C interface and the Python binding need to fill a solver's options.
#pragma once

#include <sparsa/solver.hpp>

#include "core/option_table.hpp"

namespace sparsa::detail {

SPARSA_API OptionTable<SolverOptions> solver_options();

/// Throws ValueError for a value that no matrix could use.
SPARSA_API void check_options(const SolverOptions& options);

/// As SolverOptions::set. No value means the default.
SPARSA_API void set_array(SolverOptions& options, std::string_view name,
                          std::optional<Dense> array);
SPARSA_API void set_matrix(SolverOptions& options, std::string_view name,
                           const std::optional<Csr>& matrix);
SPARSA_API void set_operator(SolverOptions& options, std::string_view name,
                             std::optional<LinearOperator> given);

/// The kind of the parameter of this name, in whichever type has it.
SPARSA_API std::optional<Parameter::Kind> kind_of_parameter(std::string_view name);

}  // namespace sparsa::detail
