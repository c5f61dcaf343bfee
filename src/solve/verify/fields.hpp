// The fields of a system: the sets of unknowns that are coupled strongly, and so share a scale. An
// answer must be right on the scale of each, but not of each element, since it may decay to
// nothing.
#pragma once

#include "analysis/analysis.hpp"
#include "comm/parts.hpp"
#include "solve/verify/kernels/verify.hpp"

namespace sparsa::detail {

/// If the matrix is divided, its calls are collective.
class Fields {
 public:
  /// Both outlive this.
  Fields(const Matrix& a, const Analysis& analysis, int columns);

  /// For a matrix whose values have changed.
  void invalidate() { current_ = false; }

  /// For packed blocks: the size under which each element is negligible, ghosts included. It
  /// allocates only if the links between the unknowns have changed.
  const double* floors(ConstView x, ConstView b, const kernels::ColumnCheck* checks);

 private:
  void follow_matrix();
  /// Returns the links' hash, and stores them unless that is null.
  double link(int* links) const;

  const Matrix& a_;
  const Analysis& analysis_;
  int columns_;
  bool current_ = false;
  double links_hash_ = -1;
  DividedParts parts_;
  bool several_ = false;
  /// As kernels::FieldMaxima holds them.
  Buffer inverse_diagonals_;
  Buffer peaks_;
  Buffer sources_;
  Buffer floors_;
};

}  // namespace sparsa::detail
