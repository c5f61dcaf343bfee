// A search for singular triplets. Of A and its adjoint, B is the one that is tall. Its right
// vectors are the eigenvectors of B^H B, and they give the left ones.
#pragma once

#include "eigen/krylov/krylov_schur.hpp"

namespace sparsa::detail {

/// A method's best, converged or not.
struct Triplets {
  /// At most k, in descending order.
  std::vector<Scalar> values = {};
  /// Of B, a packed column for each.
  Block left = {};
  Block right = {};
  MethodReport report = {};
  std::vector<PairMeasure> measures = {};
};

struct SingularProblem {
  /// Throws ValueError or TypeError. The options outlive it.
  SingularProblem(const MatrixOrOperator& a, const EigenOptions& options);

  /// Until this, the sizes of only one side's rows are known, and B is taken to be even.
  void measure_both_sides();
  /// Takes an operator's matrix in its place.
  void replace(const EigenOperand& matrix);
  /// Whether rounding in some rows or columns can hide what happens in others.
  bool uneven() const { return small < 1e-3 * large; }
  double rounding() const;

  /// For the k best of an operator on the right vectors. `singular` gives the singular value for an
  /// eigenvalue of that operator, and values are alike if they differ by rounding in `size`.
  KrylovSearch search(Index k, double size, const std::function<double(double)>& singular) const;
  /// From bases in which each left vector has a value and the position of its right one.
  Triplets collected(const Arnoldi& left, const Arnoldi& right, const std::vector<double>& values,
                     const std::vector<Index>& partners, MethodReport report) const;
  std::vector<PairMeasure> measure(const Triplets& found) const;

  const EigenOptions& options;
  ReadEigenOptions stated;
  /// Of B.
  Index cols;
  Index rows;
  bool wide;
  Device device;
  Dtype given;
  Dtype dtype;
  double rtol;
  EigenOperand b;
  EigenOperand adjoint;
  /// The size of the largest row or column; and the same, unless some are far smaller.
  double large = 0;
  double small = 0;
};

/// The positions of the k values of greatest merit, the best first.
std::vector<Index> best_positions(const KrylovSearch& search, const InvariantSubspace& subspace);

/// Lanczos on B^H B, for the k largest if `sign` is 1, or the k smallest if it is -1. If `graded`,
/// it finds values under the rounding of the largest too.
Triplets by_products(const SingularProblem& problem, Index k, double sign, bool graded,
                     const Allowance& allowance);

/// The smallest, by Lanczos on the inverse of B^H B + d^2 for a `damping` of about d. Empty if
/// there are no factors to be had, or they prove unstable.
std::optional<Triplets> by_factors(const SingularProblem& problem, double damping,
                                   const Allowance& allowance);

}  // namespace sparsa::detail
