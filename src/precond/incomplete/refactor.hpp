// New values for LU factors whose pattern and pivots are fixed.
#pragma once

#include <optional>

#include "dense/views.hpp"
#include "sparse/trsv/levels.hpp"

namespace sparsa::detail {

class Refactoring {
 public:
  /// For factors as in a ThresholdLu, on any device. `by_entries` is parallel, but takes several
  /// times the work of going by rows, which only the CPU can.
  Refactoring(Matrix factors, const Buffer& row_steps, const Buffer& column_steps, bool by_entries);

  /// Overwrites the factors' values. False, with them spoilt, if a pivot fails.
  bool run(const Matrix& a) const;

 private:
  template <class T>
  bool run_by_rows(const Matrix& given) const;

  Matrix factors_;
  /// ints: A's row and column at each step.
  Buffer old_rows_;
  Buffer old_columns_;
  /// Of the pivots.
  Block inverses_;
  /// To go by entries: their levels, and the int row of each.
  std::optional<Levels> levels_;
  Buffer rows_;
  Buffer failed_;
};

}  // namespace sparsa::detail
