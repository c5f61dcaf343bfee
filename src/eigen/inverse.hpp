// The inverses that spectral transformations apply: by factors if they are affordable, else by a
// Solver.
#pragma once

#include "eigen/problem.hpp"

namespace sparsa::detail {

/// For one packed vector. It throws ConvergenceError if an iterative solve fails.
using Inverse = LinearOperator::Function;

/// Whether A's factors would take less than about so many nominal seconds.
bool factors_within(const Csr& a, double seconds);

/// Empty if A is singular, or should be `positive` definite and is seen not to be. A solve throws
/// ConvergenceError if the factors prove unstable.
Inverse factored_inverse(const Csr& a, bool positive);

/// M^-1. Empty if M is seen to be singular.
Inverse mass_inverse(const EigenProblem& problem);

/// sign (A - shift M), for a problem that has matrices. It is complex if the shift is.
Csr shifted_matrix(const EigenProblem& problem, Scalar shift, double sign);
/// (sign (A - shift M))^-1. Empty as for `factored_inverse`.
Inverse shifted_inverse(const EigenProblem& problem, Scalar shift, double sign, bool positive);

/// (A - sigma M)^-1, from the caller's `inverse`.
Inverse given_inverse(const EigenProblem& problem);

}  // namespace sparsa::detail
