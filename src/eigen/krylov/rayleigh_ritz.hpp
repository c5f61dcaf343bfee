// A problem's pairs, from a subspace that is nearly invariant.
#pragma once

#include "eigen/krylov/krylov_schur.hpp"

namespace sparsa::detail {

/// The Rayleigh-Ritz step with A and M themselves, which also mends what locking has neglected. The
/// subspace is from this search.
Candidates best_pairs(const EigenProblem& problem, const KrylovSearch& search,
                      const InvariantSubspace& subspace);

}  // namespace sparsa::detail
