// The eigensolvers, and the choice among them.
#pragma once

#include "eigenvalues/problem.hpp"

namespace sparsa::detail {

using EigenMethod = Candidates (*)(const EigenProblem&, Allowance);

/// Forms the matrix, and finds all its eigenvalues.
Candidates by_dense(const EigenProblem& problem, Allowance allowance);

/// For the smallest eigenvalues of a Hermitian problem without sigma.
Candidates by_lobpcg(const EigenProblem& problem, Allowance allowance);
/// Whether it is likely to beat a Krylov method on such a problem, or the options concern it.
bool favours_lobpcg(const EigenProblem& problem);

/// Those to try, in order. Throws ValueError if a stated one does not suit the problem.
std::vector<EigenMethod> methods_for(const EigenProblem& problem);

}  // namespace sparsa::detail
