// The inverses that spectral transformations apply: by factors if they are affordable, else by a
// Solver.
#pragma once

#include "eigenvalues/problem.hpp"

namespace sparsa::detail {

/// For one packed vector. It throws ConvergenceError if an iterative solve fails.
using Inverse = LinearOperator::Function;

/// Whether A's factors would take less than about so many nominal seconds.
bool factors_within(const Csr& a, double seconds);

/// Empty if A is singular, or should be `positive` definite and is seen not to be. A solve throws
/// ConvergenceError if the factors prove unstable.
Inverse factored_inverse(const Csr& a, bool positive);

/// M^-1. Throws ValueError if M is singular, or is not positive definite for a Hermitian problem.
Inverse mass_inverse(const EigenProblem& problem);

/// (sign (A - shift M))^-1. Empty as for `factored_inverse`.
Inverse shifted_inverse(const EigenProblem& problem, Scalar shift, double sign, bool positive);

/// The caller's `inverse`, for an operand that has been multiplied by `scale`.
Inverse given_inverse(const EigenProblem& problem, double scale);

}  // namespace sparsa::detail
