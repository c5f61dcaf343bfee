// LOBPCG's preconditioner. It stands for the inverse of A - shift M, with the shift just below the
// spectrum. Any definite one leads to the smallest eigenvalues, so the choice affects only speed.
#pragma once

#include <sparsa/preconditioner.hpp>

#include "direct/direct.hpp"
#include "eigen/lobpcg/lobpcg.hpp"
#include "precond/tree/type.hpp"

namespace sparsa::detail {

/// What the rows of A, divided by M's diagonal, say of the smallest eigenvalue.
struct SpectrumFloor {
  /// For a problem whose A is a matrix.
  explicit SpectrumFloor(const EigenProblem& problem);

  /// Gershgorin's lower bound. With M it is only a guess.
  double edge = 0;
  /// An upper bound: the least diagonal entry of a row that is not empty.
  double centre = 0;
  bool has_empty_row = false;
};

/// How the iteration has gone since the preconditioner last changed.
struct Pace {
  const std::vector<double>& values;
  /// How far the first of them has lately fallen.
  double fall;
  Index iterations;
  /// At the recent rate.
  double remaining;
};

class ShiftedPreconditioner {
 public:
  /// Throws ValueError if the options do not suit the problem.
  explicit ShiftedPreconditioner(const EigenProblem& problem);

  const Lobpcg::Precondition& function() const { return function_; }
  /// As in a Report.
  std::string_view name() const { return factors_ ? "cholesky" : type_->name; }
  Hierarchy hierarchy() const { return made_ ? made_->hierarchy() : Hierarchy(); }
  /// Whether it is one of ours, and so is known to damp the high end of the spectrum.
  bool smooths() const { return made_ || factors_; }

  /// Moves a shift that has proved too high or far too low, and under "auto" changes to a Cholesky
  /// factorisation where that promises to be quicker. Returns whether anything changed.
  bool review(const Pace& pace);
  /// Whether these are equal but for rounding, and so near zero that residuals must be too.
  bool tied_at_zero(double lower, double upper) const;
  /// Moves the shift away from such a value, where the preconditioner would amplify rounding errors
  /// along its other eigenvectors.
  void keep_clear_of(double value);
  /// After a step has failed: takes a safer one, if the options leave any.
  bool retreat();

 private:
  Csr shifted(double shift) const;
  void build(double shift);
  bool factors_pay(const Pace& pace, double shift);
  bool factor(double top, double distance);

  const EigenProblem& problem_;
  bool automatic_;
  const PreconditionerType* type_;
  /// Absent unless there are matrices to shift.
  std::optional<SpectrumFloor> floor_;
  /// The size of an eigenvalue in the midst of the spectrum.
  double typical_;
  /// A difference between eigenvalues that is too small to matter to a preconditioner.
  double slight_;
  /// Of a new shift from the spectrum.
  double least_distance_;
  double shift_ = 0;
  int changes_ = 0;
  std::optional<sparsa::Preconditioner> made_;
  std::optional<FactorEstimate> estimate_;
  std::unique_ptr<Direct> factors_;
  Lobpcg::Precondition function_;
};

}  // namespace sparsa::detail
