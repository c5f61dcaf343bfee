// The wanted part of an operator's spectrum by Stewart's Krylov-Schur method (2001), which for a
// Hermitian operator is Wu and Simon's thick-restart Lanczos (2000).
#pragma once

#include "eigenvalues/arnoldi.hpp"
#include "eigenvalues/problem.hpp"

namespace sparsa::detail {

/// All values here are the operator's own.
struct KrylovSearch {
  Device device;
  Dtype dtype = Dtype::float64;
  Index rows = 0;
  Index k = 0;
  /// Under the inner product of `metric`, which may be empty.
  bool hermitian = false;
  /// For `basis` and `x0`.
  const EigenOptions* options = nullptr;

  LinearOperator::Function apply = {};
  LinearOperator::Function metric = {};
  /// Whether `apply` only queues kernels, so that steps need not be watched one by one.
  bool queued = false;
  /// Whether it is an inverse, which amplifies what is left of a vector that was not quite removed.
  bool inverted = false;

  /// The greater, the more wanted.
  std::function<double(Scalar)> merit = {};
  /// The residual to reach for a value, given the largest magnitude among those wanted.
  std::function<double(Scalar, double)> aim = {};
  /// Whether either of two values would do as well as the other.
  std::function<bool(Scalar, Scalar)> alike = {};
  /// Values this many times larger than a wanted one are removed before it is sought, as their
  /// rounding would swamp it.
  double spread = HUGE_VAL;
  /// Whether to give up for another method after so many steps. It may be empty.
  std::function<bool(Index)> too_slow = {};
};

struct InvariantSubspace {
  /// Orthonormal: Ritz or Schur vectors. They include the k most wanted, and may be more.
  Arnoldi basis;
  std::vector<Scalar> values = {};
  /// The residual that the best vector had when it joined.
  double first_residual = 0;
  /// Whether they all come from one Krylov space.
  bool of_one_space = true;
  /// `iterations` and `history`. After giving up, `reason` too, and some vectors are unconverged.
  Report report = {};
};

InvariantSubspace krylov_schur(const KrylovSearch& search, Allowance allowance);

}  // namespace sparsa::detail
