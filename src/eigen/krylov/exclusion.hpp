// How a Krylov space rules out an eigenvalue. If z is a unit left eigenvector for a value, then z^H
// times each vector of the basis is a known multiple of z^H v_0, and is at most 1. So once that
// multiple has grown large, v_0 must have had less of z than a random vector has.
#pragma once

#include <span>

#include "eigen/krylov/schur.hpp"

namespace sparsa::detail {

/// The growth at which an eigenvalue is wrongly ruled out with probability 1e-4.
double clearing_growth(Index rows);

/// The multiples for one value, which is known before the round starts.
struct Suspect {
  explicit Suspect(Scalar value);
  /// Those for all the vectors of a decomposition A Q = [Q v] projected.
  Projection extended(const Projection& projected) const;

  Scalar value;
  /// One row, for the vectors that the last restart kept.
  Projection multiples;
};

/// The multiple for the last vector alone, but at any value. It is a polynomial whose roots are the
/// present Ritz values and those that restarts have discarded.
class Growth {
 public:
  /// Takes in the steps since the last restart.
  void extend(const Projection& projected);
  void discard(std::span<const Scalar> roots, Index kept);
  /// The factor by which it is short of `clearing_growth`.
  double lacking(Scalar value, std::span<const Scalar> present, Index rows) const;
  std::span<const Scalar> recent_roots() const;

  /// If v_0 is the operator's product with a random unit vector, the norm that that had.
  double starting_gain = 0;

 private:
  std::vector<Scalar> roots_;
  Index kept_ = 0;
  /// Of the product of the norms that steps divided by: before the last restart, and until now.
  double settled_logarithm_ = 0;
  double logarithm_ = 0;
};

}  // namespace sparsa::detail
