// The handle behind a solver's options.
#pragma once

#include <sparsa/solver.hpp>

struct sparsa_solver_options {
  sparsa::SolverOptions value;
};

namespace sparsa::capi {

inline SolverOptions given_or_default(const sparsa_solver_options* options) {
  return options != nullptr ? options->value : SolverOptions();
}

}  // namespace sparsa::capi
