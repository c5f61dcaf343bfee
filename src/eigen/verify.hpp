// The one test of whether a pair has converged, and the result that follows from it.
#pragma once

#include "eigen/problem.hpp"

namespace sparsa::detail {

/// A relative residual that shows a value to be right, whatever the tolerance.
inline constexpr double telling_residual = 1e-6;

/// The share of a matrix's size that is taken for rounding in a residual.
constexpr double rounding_share(bool coarse) { return coarse ? 2e-6 : 1e-13; }
inline double rounding_share(const EigenProblem& problem) {
  return rounding_share(problem.coarse());
}

/// A residual's `norm` against `reference`, which is |lambda| |M x|, and the `size` of A at x.
PairMeasure judge(double rtol, double rounding, double norm, double reference, double size);

/// |y - value x| for a column of two packed blocks to each value.
std::vector<double> residual_norms(const std::vector<Scalar>& values, ConstView y, ConstView x);

/// For each column of a packed x, its norm once each element is multiplied by the size of its row.
std::vector<double> sizes_at(const EigenOperand& a, ConstView x);

/// For a column of x, A x and M x to each value. The three are row-major with one stride. A method
/// whose products are not fresh should aim somewhat below the limits.
std::vector<PairMeasure> measure(const EigenProblem& problem, const std::vector<Scalar>& values,
                                 ConstView x, ConstView ax, ConstView mx);
/// From fresh products, for a packed x.
std::vector<PairMeasure> measure(const EigenProblem& problem, const std::vector<Scalar>& values,
                                 ConstView x);

/// Takes the measures, unless it has them, and says whether all that are wanted have converged.
bool has_converged(const EigenProblem& problem, Candidates& found);
/// And whether their values can be trusted too.
bool is_settled(const EigenProblem& problem, Candidates& found);
/// With the outcome.
Report report_on(const EigenProblem& problem, Candidates& found);

/// Single-precision results are judged before they are rounded, as the residual of rounding would
/// hide a poor small value. These round a block in place, and report the residuals after that.
void round_to(Dtype dtype, View block);
void take_residuals(std::vector<PairMeasure>& pairs, const std::vector<PairMeasure>& rounded);

/// With the outcome, the columns and the message. `could_shift` says whether to advise a sigma.
Report summarize(const MethodReport& run, Index k, double rtol,
                 const std::vector<PairMeasure>& pairs, bool could_shift);

/// The positions of those that have converged. Their residuals are appended.
std::vector<Index> converged_among(const std::vector<PairMeasure>& pairs,
                                   std::vector<double>& residuals);
/// A value in the caller's scale. Throws ValueError if it is too large for the result's type.
Scalar unscaled(Scalar value, double scale, bool single);
/// These columns, in rising order, for the caller.
Dense delivered(ConstView block, const std::vector<Index>& positions, Dtype dtype, Device device);

/// The pairs that have converged, in the caller's scale, type and place, and the report on all.
Eigenpairs verify(const EigenProblem& problem, Candidates found);

}  // namespace sparsa::detail
