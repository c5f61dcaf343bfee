// Nonsingular matrices, on the host, whose factors solve a singular one's consistent systems.
#pragma once

#include "direct/numeric/factors.hpp"

namespace sparsa::detail {

/// [damping I, A; A', -damping I], which gives a damped least-squares solution for any A.
Matrix augmented(const Matrix& a, double damping);

/// As Factors::solve for A, with the factors of its augmented matrix.
void solve_augmented(Factors& factors, View x, Op op);

}  // namespace sparsa::detail
