// The members of a batch that no team can solve go through an ordinary Solver. Each has its own, so
// that its answer does not depend on the others.
#pragma once

#include "batch/fallback_policy.hpp"

namespace sparsa::detail {

/// Here each array is one member's, as a vector. x keeps the answer of an earlier attempt if this
/// one fails with a larger residual.
void attempt_alone(const Csr& pattern, SolverOptions options, const BatchArrays& member,
                   kernels::MemberStatus& status);

}  // namespace sparsa::detail
