// An eigenproblem as a search in the spectrum of one operator: A, M^-1 A or (A - shift M)^-1 M.
#pragma once

#include "eigen/inverse.hpp"
#include "eigen/krylov/krylov_schur.hpp"

namespace sparsa::detail {

/// (sign (A - shift M))^-1
struct ShiftedInverse {
  Scalar shift;
  double sign = 1;
  Inverse apply = {};
  /// Values further from the shift than this are taken for the infinite ones of a singular M.
  double reach = HUGE_VAL;
  /// No value has an imaginary part over this many times its real one, as seen from the shift.
  std::optional<double> slope = std::nullopt;
};

/// The problem outlives these. `mass_inverse` is empty if there is no M.
KrylovSearch plain_search(const EigenProblem& problem, const Inverse& mass_inverse);
KrylovSearch inverted_search(const EigenProblem& problem, const ShiftedInverse& inverse);

Candidates searched(const EigenProblem& problem, const KrylovSearch& search,
                    const Allowance& allowance);

}  // namespace sparsa::detail
