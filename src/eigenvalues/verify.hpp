// The one test of whether a pair has converged, and the result that follows from it.
#pragma once

#include "eigenvalues/problem.hpp"

namespace sparsa::detail {

struct PairMeasure {
  /// |A x - lambda M x|, and the most that it may be.
  double norm = 0;
  double limit = 0;
  /// As Eigenpairs::residuals.
  double relative = 0;

  bool converged() const { return norm <= limit; }
};

/// The share of a matrix's size that is taken for rounding in a residual.
double rounding_share(const EigenProblem& problem);

/// A residual's `norm` against `reference`, which is |lambda| |M x|, and the `size` of A at x.
PairMeasure judge(const EigenProblem& problem, double norm, double reference, double size);

/// For a column of x, A x and M x to each value. The three are row-major with one stride. A method
/// whose products are not fresh should aim somewhat below the limits.
std::vector<PairMeasure> measure(const EigenProblem& problem, const std::vector<Scalar>& values,
                                 ConstView x, ConstView ax, ConstView mx);
/// From fresh products, for a packed x.
std::vector<PairMeasure> measure(const EigenProblem& problem, const std::vector<Scalar>& values,
                                 ConstView x);

/// Sets the outcome, the columns and the message. `report.reason` is empty unless a method gave up.
void summarize(Report& report, const EigenProblem& problem, const std::vector<PairMeasure>& pairs);

/// The pairs that have converged, in the caller's scale, type and place, and the report on all.
Eigenpairs verify(const EigenProblem& problem, Candidates found);

}  // namespace sparsa::detail
