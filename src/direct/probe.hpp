// Which factorisation may suit a matrix, and whether its factors can be trusted.
#pragma once

#include "direct/numeric/factors.hpp"

namespace sparsa::detail {

struct Survey {
  /// To within rounding.
  bool hermitian = false;
  /// 1 or -1 if the diagonal has that sign in every row that is not empty; otherwise 0.
  int sign = 0;
  /// The first that holds only zeros, or -1.
  Index empty_row = -1;
  /// About the largest magnitude.
  double largest = 0;
};

/// Throws ValueError for a value that is not finite.
Survey survey(const Matrix& a);

enum class Soundness {
  /// The solves overflow.
  broken,
  /// Refinement might not make up for the factors' errors.
  unstable,
  /// Changing the entries by their rounding could make the matrix singular.
  singular,
  sound
};

/// Solves once with the factors of `a` and once with their adjoint. `noise` is the relative error
/// that they are known to have beyond rounding.
Soundness probe_factors(const Matrix& a, Factors& factors, double noise = 0);

/// Whether `a` may be a singular matrix, rounded to single or to double precision. Unlike a
/// condition number, that ignores the units.
bool singular_to_rounding(const Matrix& a, Factors& factors, bool single);

/// The relative error of the factors' solves, as one step of refinement shows it.
double first_correction(const Matrix& a, Factors& factors);

/// The relative residual that the factors leave of a system that has a modest solution.
double consistent_residual(const Matrix& a, Factors& factors);

}  // namespace sparsa::detail
