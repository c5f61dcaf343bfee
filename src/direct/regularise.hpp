// Nonsingular matrices, on the host, whose factors solve a singular one's consistent systems.
#pragma once

#include "direct/numeric/factors.hpp"

namespace sparsa::detail {

/// A with its diagonal moved from zero by `shift`. It serves unless the eigenvalue 0 is defective.
Matrix shifted(const Matrix& a, double shift);

/// [damping I, A; A', -damping I], which gives a damped least-squares solution for any A.
Matrix augmented(const Matrix& a, double damping);

/// As Factors::solve for A, with the factors of its augmented matrix.
void solve_augmented(Factors& factors, View x, Op op);

}  // namespace sparsa::detail
