// The small, dense half of LOBPCG. Matrices are on the host, in float64 or complex128.
#pragma once

#include <sparsa/dense.hpp>
#include <sparsa/error.hpp>

namespace sparsa::detail {

inline View rows_of(View a, Index first, Index count) {
  return a.transposed().columns(first, count).transposed();
}

void set_element(View a, Index i, Index j, Scalar value);

/// M is not positive definite on some vectors, which rounding may explain if it is singular.
struct SingularMass : ValueError {
  using ValueError::ValueError;
};

/// Gram-Schmidt, done on a Gram matrix.
struct Orthonormalizer {
  /// Throws SingularMass if the matrix, of which it reads the upper triangle, is far from definite.
  /// A column is weak if making it orthonormal would magnify the matrix's errors past `limit`.
  Orthonormalizer(ConstView gram, double limit);

  /// The columns of `weights` that are neither weak nor zero.
  Dense sound_weights() const;

  /// Upper triangular. The weak columns that it makes are not orthogonal to those that follow.
  Dense weights;
  std::vector<Index> sound;
  /// The most that a column magnifies errors, weak ones included. It is NaN if the matrix is not
  /// finite.
  double growth = 1;
};

struct RitzStep {
  /// Those of the new X.
  std::vector<double> values;
  /// Make the new X, and then the new P, from the basis.
  Dense weights;
  /// [X P]^H A [X P]
  Dense reduced;
  /// Of all the Ritz values, the largest magnitude.
  double reach = 0;
};

/// For a basis that starts with the old X, of `width` columns, and that `orthonormal` makes so.
/// `reduced` is A in that basis. P spans the moves of the `active` columns of X, and is made
/// orthogonal to X here, where that costs little and loses nothing (Duersch, Shao, Yang and Gu,
/// "A robust and efficient implementation of LOBPCG", 2018). Directions outside the old X are
/// charged `penalty`, which leaves true eigenvectors where they are.
RitzStep rayleigh_ritz(const Dense& reduced, const Dense& orthonormal, Index width,
                       const std::vector<Index>& active, bool largest, double penalty);

}  // namespace sparsa::detail
