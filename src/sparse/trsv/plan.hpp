// One triangle of a matrix, copied in the order of its levels and ready for solves.
#pragma once

#include "sparse/trsv/levels.hpp"

namespace sparsa::detail {

/// The first row of a square matrix whose diagonal entry is absent, zero or not finite; or -1.
Index first_bad_diagonal(const Matrix& a);

class TriangularPlan {
 public:
  /// `levels` are of a's pattern, and say which triangle. The diagonal is not checked.
  TriangularPlan(const Matrix& a, std::shared_ptr<const Levels> levels, bool unit_diagonal);

  const Levels& levels() const { return *levels_; }

  /// Takes the values of a matrix of the same pattern and type, in place, so that a recorded solve
  /// stays valid.
  void refresh(const Matrix& a);

  /// Solves T x = b, for packed row-major blocks of the plan's type and device. They are one and
  /// the same or do not overlap. It only launches kernels, so it can be recorded. With `scale`,
  /// which has an element for each row, the right-hand side is diag(scale) b.
  void solve(ConstView b, View x, const void* scale = nullptr) const;

 private:
  std::shared_ptr<const Levels> levels_;
  Buffer columns_;
  Buffer values_;
  /// Null for a unit diagonal.
  Buffer diagonal_;
};

}  // namespace sparsa::detail
