// An eigenproblem whose arguments have been checked, and what a method makes of it.
#pragma once

#include "eigen/arpack_modes.hpp"
#include "eigen/operand.hpp"
#include "eigen/options.hpp"
#include "eigen/ranking.hpp"
#include "solve/stopping_criteria.hpp"

namespace sparsa::detail {

/// That of the operators if there are any, which must agree; otherwise as for a Solver.
Device working_device(const MatrixOrOperator& a, const EigenOptions& options);
/// That x0, if it is given, is finite and suits vectors of this size and type.
void check_guess(const EigenOptions& options, Index rows, Dtype dtype);

/// Values here are those of the operands, which may be scaled: the caller's times `value_scale`.
struct EigenProblem : Ranking {
  /// Throws ValueError or TypeError. The options outlive it.
  EigenProblem(const MatrixOrOperator& given, const EigenOptions& options, bool hermitian,
               const ArpackMode& mode = {});
  /// One with the same eigenvalues, which does without the caller's inverse and guess.
  EigenProblem with(const EigenOperand& other_a, const std::optional<EigenOperand>& other_m) const;

  double value_scale() const { return a.scale() / (m ? m->scale() : 1); }
  bool has_matrices() const { return a.matrix() != nullptr && (!m || m->matrix() != nullptr); }
  /// Whether the caller's products are only as exact as single precision.
  bool coarse() const { return a.coarse() || (m && m->coarse()); }
  /// Whether rounding in some rows can hide what happens in others.
  bool uneven() const { return std::max(a.rows().spread(), m ? m->rows().spread() : 1) > 1e6; }
  /// For a Hermitian problem: whether M may be singular, or has rows of next to no mass.
  bool has_light_masses() const { return m && (!definite || m->rows().spread() > 1e12); }
  /// Diagonal matrices: the unit of each unknown, as A and M imply it, and its reciprocal. They are
  /// made on the first call.
  const std::pair<Csr, Csr>& units() const;
  /// M x; or, without M, a copy of x.
  Block mass_times(ConstView x) const;
  /// The distance from a value within which another would do as well.
  double leeway(Scalar value) const;
  /// The positions of the k most wanted, in the order of the result.
  std::vector<Index> wanted(const std::vector<Scalar>& values) const;

  const EigenOptions& options;
  ReadEigenOptions stated;
  bool hermitian;
  bool buckling;
  Index rows;
  Index k;
  /// Where the work is done, in float64 or complex128.
  Device device;
  Dtype dtype;
  /// Where the result goes, and whether in single precision.
  Device home;
  bool single;
  double rtol;
  EigenOperand a;
  std::optional<EigenOperand> m;
  /// The caller's, or null.
  const LinearOperator* inverse;
  const Dense* guess;
  /// Whether the problem is Hermitian, and M is absent or has shown itself to be positive definite.
  bool definite = false;
  /// From the ratios of A's rows to M's: the size of an eigenvalue that is neither large nor small,
  /// and the same unless some rows make far smaller ones.
  double typical_value = 1;
  double small_value = 1;

 private:
  void take_stock();

  mutable std::optional<std::pair<Csr, Csr>> units_;
};

/// What a method may spend.
struct Allowance {
  /// What is left after so many steps.
  Allowance after(Index steps) const;

  StoppingCriteria& stopping;
  /// What is left of the caller's maxiter.
  std::optional<Index> iterations;
  /// Whether another method would follow, so that a slow one should give up early.
  bool has_successor = false;
  /// Whether, after so many products, to give up for another form of the problem. It may be empty.
  std::function<bool(Index)> gives_way = {};
};

struct PairMeasure {
  /// |A x - lambda M x|, and the most that it may be.
  double norm = 0;
  double limit = 0;
  /// As Eigenpairs::residuals.
  double relative = 0;
  /// Whether it exceeds rtol, so that it passes only if it is at rounding level.
  bool over_rtol = true;
  /// Whether the residual does not by itself show that the value is right.
  bool doubtful = true;

  bool converged() const { return norm <= limit; }
};

/// What a method tells of its run, from which `summarize` makes a Report.
struct MethodReport {
  const char* method = "";
  std::string_view preconditioner = "none";
  /// `none` unless it gave up.
  Reason reason = Reason::none;
  Index iterations = 0;
  std::vector<double> history = {};
  Hierarchy hierarchy = {};
  /// The cause of a breakdown, as a sentence, if it is known.
  std::string rationale = {};

  bool gave_up() const { return reason != Reason::none; }
};

/// A method's best pairs, converged or not.
struct Candidates {
  /// At most k, in the order of the result.
  std::vector<Scalar> values = {};
  /// A packed column for each, in double precision, on the problem's device.
  Block vectors = {};
  MethodReport report = {};
  /// Whether there are no others to find, even if these are fewer than k.
  bool exhaustive = false;
  /// Whether the method keeps the digits of small values, so that a doubtful pair can be trusted.
  bool careful = false;
  /// For each, once they have been measured.
  std::vector<PairMeasure> pairs = {};
};

/// The columns at these positions, packed.
Block columns_at(ConstView block, const std::vector<Index>& positions);

}  // namespace sparsa::detail
