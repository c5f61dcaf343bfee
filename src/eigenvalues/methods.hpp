// The eigensolvers, and the choice among them.
#pragma once

#include "eigenvalues/problem.hpp"
#include "eigenvalues/schur.hpp"

namespace sparsa::detail {

using EigenMethod = Candidates (*)(const EigenProblem&, Allowance);

/// Forms the matrix, and finds all its eigenvalues.
Candidates by_dense(const EigenProblem& problem, Allowance allowance);

/// For the smallest eigenvalues of a Hermitian problem without sigma.
Candidates by_lobpcg(const EigenProblem& problem, Allowance allowance);
/// Whether it is likely to beat a Krylov method on such a problem, or the options concern it.
bool favours_lobpcg(const EigenProblem& problem);

/// Lanczos or Arnoldi on A, or on M^-1 A. For a problem without sigma.
Candidates by_krylov(const EigenProblem& problem, Allowance allowance);
/// The same on (A - shift M)^-1 M. Without sigma the problem is Hermitian, and the shift is put
/// just outside the wanted end of the spectrum.
Candidates by_shift_invert(const EigenProblem& problem, Allowance allowance);

/// The coordinates of the wanted eigenvectors of a projected problem, in the order of the result.
/// Their values are appended.
Projection wanted_pairs(const EigenProblem& problem, SchurForm& form, std::vector<Scalar>& values);

/// Those to try, in order. Throws ValueError if a stated one does not suit the problem.
std::vector<EigenMethod> methods_for(const EigenProblem& problem);

}  // namespace sparsa::detail
