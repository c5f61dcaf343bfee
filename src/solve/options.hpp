// Checks on a solver's options.
#pragma once

#include <sparsa/solver.hpp>

#include "core/spelling.hpp"

namespace sparsa::detail {

/// Throws ValueError for a value that no matrix could use.
void check_options(const SolverOptions& options);

}  // namespace sparsa::detail
