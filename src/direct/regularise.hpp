// Nonsingular matrices, on the host, whose factors solve a singular one's consistent systems.
#pragma once

#include <functional>

#include "direct/numeric/factors.hpp"

namespace sparsa::detail {

/// A + shift I.
Matrix shifted(const Matrix& a, double shift);

/// [damping I, A; A', -damping I], which gives a damped least-squares solution for any A.
Matrix augmented(const Matrix& a, double damping);

/// As Factors::solve for A, given the same for its augmented matrix.
void solve_augmented(const std::function<void(View)>& solve, View x, Op op);

}  // namespace sparsa::detail
