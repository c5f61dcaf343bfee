// A solve that never waits for the host, so that the caller's graph can hold it.
#pragma once

#include "krylov/fixed_solve.hpp"
#include "solve/nullspace.hpp"

namespace sparsa::detail {

/// Queues the steps of `setup` on b - A x0. A column whose residual, as the method tracks it, does
/// not reach the tolerance becomes NaN. The operators and the null space, which may be null, have
/// work space for b's width, which is that of one panel.
void queue_solve(FixedSolve::Setup setup, const Matrix& a, const Analysis& analysis,
                 Nullspace* nullspace, ConstView b, View x, std::optional<ConstView> x0);

}  // namespace sparsa::detail
