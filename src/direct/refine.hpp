// Iterative refinement of a direct solve.
#pragma once

#include "direct/direct.hpp"

namespace sparsa::detail {

/// x = op(A)^-1 b, where `a` is op(A) in double precision. b and x may be anywhere, and overlap.
/// Throws ValueError, with x unchanged, for a b that is not finite or a column left inaccurate.
void solve_refined(Direct& direct, const Matrix& a, Op op, ConstView b, View x);

}  // namespace sparsa::detail
