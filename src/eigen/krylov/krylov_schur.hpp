// The wanted part of an operator's spectrum by Stewart's Krylov-Schur method (2001), which for a
// Hermitian operator is Wu and Simon's thick-restart Lanczos (2000).
#pragma once

#include "eigen/krylov/arnoldi.hpp"
#include "eigen/problem.hpp"

namespace sparsa::detail {

/// All values here are the operator's own.
struct KrylovSearch {
  Device device;
  Dtype dtype = Dtype::float64;
  Index rows = 0;
  Index k = 0;
  /// Under the inner product of `metric`, which may be empty.
  bool hermitian = false;
  /// As in EigenOptions.
  Index basis = 0;
  const Dense* guess = nullptr;

  LinearOperator::Function apply = {};
  LinearOperator::Function metric = {};
  /// Scales a random vector, so that under `metric` its rows count alike. It may be empty.
  LinearOperator::Function evener = {};
  /// Whether `apply` only queues kernels, so that steps need not be watched one by one.
  bool queued = false;
  /// Whether it is an inverse, which amplifies what is left of a vector that was not quite removed.
  bool inverted = false;
  /// Whether to remove large values so exactly that those under their rounding can still be found.
  bool graded = false;

  /// The greater, the more wanted.
  std::function<double(Scalar)> merit = {};
  /// The residual to reach for a value, given the largest magnitude among those wanted.
  std::function<double(Scalar, double)> aim = {};
  /// Whether either of two values would do as well as the other.
  std::function<bool(Scalar, Scalar)> alike = {};
  /// Whether a value may be wanted at all. Empty if any may.
  std::function<bool(Scalar)> admits = {};
  /// The point nearest to the first argument on the border of the values that would displace
  /// `last`, or without it be admitted. For a Hermitian operator, the border next to `last` is
  /// excluded.
  std::function<std::optional<Scalar>(Scalar, std::optional<Scalar> last)> border = {};
  /// Values this many times larger than a wanted one are removed before it is sought, as their
  /// rounding would swamp it.
  double spread = HUGE_VAL;
  /// It gives up when it has removed so many more than k.
  Index most_removed = 4096;
  /// Sees the vector of each large value that a graded search removes. It may be empty.
  std::function<void(ConstView)> on_removal = {};
  /// Whether to give up for another method after so many steps. It may be empty.
  std::function<bool(Index)> too_slow = {};
};

struct InvariantSubspace {
  /// Orthonormal: Ritz or Schur vectors. They include the k most wanted, and may be more.
  Arnoldi basis;
  std::vector<Scalar> values = {};
  /// The residual that the best vector had when it joined.
  double first_residual = 0;
  /// The number of vectors after each round that found some. Each such part is invariant.
  std::vector<Index> round_ends = {};
  /// `iterations` and `history`. After giving up, `reason` too, and some vectors are unconverged.
  MethodReport report = {};
};

InvariantSubspace krylov_schur(const KrylovSearch& search, const Allowance& allowance);

}  // namespace sparsa::detail
