// Finds out whether a matrix on which a solve has failed is singular, in the time of a few solves.
#pragma once

#include "solve/krylov_solver.hpp"
#include "solve/verify/verifier.hpp"

namespace sparsa::detail {

/// Solves A v = 0 from a random v. That system is consistent, so the method converges as on a
/// nonsingular one, and leaves v's component in the null space. Returns whether the verifier's one
/// answer then is a null vector to working precision. A run that would take over `most_iterations`,
/// or that `keep_going` stops, ends the search.
bool seek_null_vector(Verifier& verifier, KrylovSolver& krylov, const Block& weights,
                      Index most_iterations, const std::function<bool()>& keep_going);

}  // namespace sparsa::detail
