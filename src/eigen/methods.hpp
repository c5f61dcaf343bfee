// The eigensolvers, and the choice among them.
#pragma once

#include "eigen/problem.hpp"

namespace sparsa::detail {

using EigenMethod = Candidates (*)(const EigenProblem&, const Allowance&);

/// Forms the matrix, and finds all its eigenvalues.
Candidates by_dense(const EigenProblem& problem, const Allowance& allowance);

/// For the smallest eigenvalues of a Hermitian problem without sigma.
Candidates by_lobpcg(const EigenProblem& problem, const Allowance& allowance);
/// Whether it is likely to beat a Krylov method on such a problem, or the options concern it.
bool favours_lobpcg(const EigenProblem& problem);

/// Lanczos or Arnoldi on A, or on M^-1 A. For a problem without sigma.
Candidates by_krylov(const EigenProblem& problem, const Allowance& allowance);
/// The same on (A - shift M)^-1 M. Without sigma the problem is Hermitian or has an M, and the
/// shift is put outside the wanted end of the spectrum.
Candidates by_shift_invert(const EigenProblem& problem, const Allowance& allowance);

/// Whether its largest magnitudes are sure to be at the upper end, as A is semidefinite.
bool peaks_at_the_top(const EigenProblem& problem);

/// What a method returns that has found nothing.
inline Candidates given_up(const char* method, Reason reason) {
  return {.report = {.method = method, .reason = reason}};
}

/// Whether the dense method comes first, and whether it comes at all.
bool is_small(const EigenProblem& problem);
bool has_dense_fallback(const EigenProblem& problem);

/// Those to try, in order. Throws ValueError if a stated one does not suit the problem.
std::vector<EigenMethod> methods_for(const EigenProblem& problem);

}  // namespace sparsa::detail
