// Whether incomplete factors are stable. Sound pivots may still give triangles with huge inverses.
#pragma once

#include "dense/views.hpp"
#include "operator/operator.hpp"
#include "precond/row_sizes.hpp"

namespace sparsa::detail {

struct GrowthProbe {
  /// Room for matrices like this one.
  explicit GrowthProbe(const Matrix& a);

  /// Sets `rows` and `units`.
  void measure(const Matrix& a, bool hermitian) const;
  /// For the matrix last measured, and an m that has room for one column.
  bool is_stable(const Matrix& a, Operator& m) const;

  RowSizes rows;
  /// As kernels::FindShiftUnits.
  Block units;
  Block vector;
  /// Others may use it between two tests.
  Block spare;
};

}  // namespace sparsa::detail
