// Which factorisation may suit a matrix, and whether its factors can be trusted.
#pragma once

#include "dense/views.hpp"
#include "direct/numeric/factors.hpp"

namespace sparsa::detail {

struct Survey {
  /// Both are to within rounding.
  bool hermitian = false;
  bool symmetric = false;
  /// 1 or -1 if the diagonal has that sign in every row that is not empty; otherwise 0.
  int sign = 0;
  /// Whether no diagonal entry is far below the rest of its row.
  bool dominant_diagonal = false;
  /// The first that holds only zeros, or -1.
  Index empty_row = -1;
  /// The entries whose mirror image is not stored.
  Index unmirrored = 0;
};

/// Throws ValueError for a value that is not finite.
Survey survey(const Matrix& a);

enum class Soundness {
  /// There are no factors, since delayed pivots made them too dear.
  swollen,
  /// A pivot is zero, or the solves overflow.
  broken,
  /// Refinement might not make up for the factors' errors.
  unstable,
  /// Changing the entries by their rounding could make the matrix singular.
  singular,
  sound
};

/// Tries the factors of a matrix, whose values may change, on made-up systems.
class FactorProbe {
 public:
  explicit FactorProbe(const Matrix& a);

  /// Solves once with the factors and once with their adjoint.
  Soundness judge(Factors& factors) const;

  /// Whether the matrix may be a singular one, rounded to single or to double precision. Unlike a
  /// condition number, that ignores the units.
  bool singular_to_rounding(Factors& factors, bool single) const;

  /// The relative error of the factors' solves, as one step of refinement shows it.
  double first_correction(Factors& factors) const;

  /// The relative residual that the factors leave of a system that has a modest solution.
  double consistent_residual(Factors& factors) const;

 private:
  struct Measures;

  /// Fills b, and solves for x.
  void solve_probe(Factors& factors, bool consistent) const;
  /// Also solves for y = A^-H x.
  Measures solve_both_ways(Factors& factors) const;
  Measures measure(const Block& x, const Block& y) const;
  /// Follows `solve_both_ways`.
  bool has_partial_null_vector(Factors& factors) const;

  Matrix a_;
  Block b_;
  Block x_;
  Block y_;
};

}  // namespace sparsa::detail
