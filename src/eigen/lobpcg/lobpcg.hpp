// Knyazev's locally optimal block preconditioned conjugate gradient method, a step at a time.
#pragma once

#include "dense/tall_blocks.hpp"
#include "eigen/verify.hpp"

namespace sparsa::detail {

/// Each step takes the best vectors X in the span of X, their last moves P and their preconditioned
/// residuals W. A X is formed anew each time and never updated, so residuals are true ones.
class Lobpcg {
 public:
  /// z = T r, for packed blocks. An empty one stands for the identity.
  using Precondition = std::function<void(ConstView r, View z)>;

  /// Seeks the end of the spectrum that the problem names, among the vectors orthogonal under M to
  /// the `constraints`, which may have no columns. Columns of `start` that depend on the others
  /// are replaced. Throws ValueError for constraints that depend on each other, and for products
  /// that are not finite.
  Lobpcg(const EigenProblem& problem, Block start, ConstView constraints);

  /// The best first, to within rounding, with vectors that are orthonormal under M.
  const std::vector<double>& values() const { return values_; }
  ConstView vectors() const { return x_; }
  /// Residuals are projected against the constraints.
  std::vector<PairMeasure> measure(Index first, Index count) const;

  /// Only the `active` columns get new directions, but all may improve. `accuracy` is the least
  /// error in an eigenvalue that matters. Returns false, with the same vectors, if the
  /// preconditioner gave nothing new and finite.
  bool step(const Precondition& precondition, const std::vector<Index>& active, double accuracy);

  /// For an eigenvalue that has more vectors than the block. Rounding would otherwise let fresh,
  /// rough ones take the place of those that have nearly converged.
  void prefer_old_vectors() { conservative_ = true; }

 private:
  void take_constraints(ConstView given);
  void project(Block& block, ConstView along, ConstView across);
  ConstView mass_times(ConstView x, Block& room) const;
  ConstView mx() const { return problem_.m ? mx_ : x_; }
  void renew_grams();
  Dense admit_directions();
  bool advance(const Dense& orthonormal, const std::vector<Index>& active);

  const EigenProblem& problem_;
  Index width_;
  /// The rounding error of a product.
  double rounding_;
  Block y_;
  Block my_;
  /// These have room for `width_` columns, and are packed at the number that they hold.
  Block x_;
  Block p_;
  Block w_;
  Block ax_;
  Block mx_;
  Block spare_;
  Block mass_spare_;

  std::vector<double> values_;
  /// A and M in the basis [X P], or within a step [X P W].
  Dense gram_a_;
  Dense gram_m_;
  /// Between steps those follow from the small problem. This estimates their error, as a share of
  /// the largest Ritz value for A.
  double drift_ = 0;
  double growth_ = 1;
  double reach_ = 0;
  bool conservative_ = false;
};

}  // namespace sparsa::detail
