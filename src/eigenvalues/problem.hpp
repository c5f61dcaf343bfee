// An eigenproblem whose arguments have been checked, and what a method makes of it.
#pragma once

#include "eigenvalues/operand.hpp"
#include "solve/watch.hpp"

namespace sparsa::detail {

/// With a sigma, these rank 1 / (lambda - sigma).
enum class Which { smallest, largest, magnitude, smallest_imaginary, largest_imaginary };

/// Throws ValueError for a value that no problem could use.
void check_options(const EigenOptions& options);

/// That of the operators if there are any, which must agree; otherwise as for a Solver.
Device working_device(const MatrixOrOperator& a, const EigenOptions& options);
/// That x0, if it is given, is finite and suits vectors of this size and type.
void check_guess(const EigenOptions& options, Index rows, Dtype dtype);

/// Values here are those of the operands, which may be scaled: the caller's times `value_scale`.
struct EigenProblem {
  /// Throws ValueError or TypeError. The options outlive it. `usual` stands for `which` "auto".
  EigenProblem(const MatrixOrOperator& given, const EigenOptions& options, bool hermitian,
               Which usual);

  double value_scale() const { return a.scale() / (m ? m->scale() : 1); }
  /// Whether the caller's products or solves are only as exact as single precision.
  bool coarse() const;
  /// M x; or, without M, a copy of x.
  Block mass_times(ConstView x) const;
  /// The greater, the more an eigenvalue is wanted.
  double merit(Scalar value) const;
  /// The positions of the k most wanted, in the order of the result.
  std::vector<Index> wanted(const std::vector<Scalar>& values) const;

  const EigenOptions& options;
  bool hermitian;
  Index rows;
  Index k;
  Which which;
  /// Where the work is done, in float64 or complex128.
  Device device;
  Dtype dtype;
  /// Where the result goes, and whether in single precision.
  Device home;
  bool single;
  double rtol;
  EigenOperand a;
  std::optional<EigenOperand> m;
  std::optional<Scalar> sigma;
};

/// What a method may spend.
struct Allowance {
  Watch& watch;
  /// What is left of the caller's maxiter.
  std::optional<Index> iterations;
  /// Whether another method would follow, so that a slow one should give up early.
  bool has_successor = false;
};

/// A method's best pairs, converged or not.
struct Candidates {
  /// At most k, in the order of the result.
  std::vector<Scalar> values;
  /// A packed column for each, in double precision, on the problem's device.
  Block vectors;
  /// The method sets `method`, `preconditioner`, `iterations`, and if it has them `history` and
  /// `hierarchy`. It sets `reason` only if it gave up.
  Report report;
};

/// The columns at these positions, packed.
Block columns_at(ConstView block, const std::vector<Index>& positions);

}  // namespace sparsa::detail
