// The scales of the parts of an answer. Unknown j has the scale (|A'| (|A| |x| + |b|))_j over its
// column's norm, which unlike its value is not small by chance. For an operator it is |x_j|.
#pragma once

#include "lstsq/fit.hpp"

namespace sparsa::detail {

/// All of it is of the fit's latest `measure`.
class FitFields {
 public:
  FitFields(const LstsqProblem& problem, const Fit& fit);

  /// The largest scale, which bounds each element of x times its column's norm.
  double largest(Index column) const { return largest_[column].largest; }
  /// That over the least scale that is not zero.
  double range(Index column) const;
  /// The largest scale over the largest in the smallest field, where fields are separated by gaps
  /// in the scales. A smoothly decaying tail is not a field. It is computed on the host.
  double range_of_fields(Index column) const;
  /// max |b - A x|_i / (|A| |x| + |b|)_i, or 1 for an operator.
  double row_backward_error(Index column) const;

 private:
  Block scales_;
  Block row_ratios_;
  std::vector<ColumnSize> largest_;
  std::vector<ColumnSize> inverses_;
};

}  // namespace sparsa::detail
