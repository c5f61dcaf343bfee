// The last resort for a matrix that is singular, or so nearly that its own factors give an answer
// too large for its precision.
#pragma once

#include <vector>

#include "direct/direct.hpp"

namespace sparsa::detail {

/// Damped least squares, x = (B' B + d^2 I)^-1 B' r for the equilibrated matrix B, by factoring
/// [d I, B; B', -d I], which is never singular (Saunders, 1995). Repeating it on the residual takes
/// the damping out again.
class Regularised final : public Preconditioner {
 public:
  /// Throws MemoryError for factors that cannot fit.
  explicit Regularised(const Matrix& a) { refresh(a); }

  bool refresh(const Matrix& a) override;
  void apply(ConstView r, View x) override { solve(r, x, false); }
  void apply_adjoint(ConstView r, View x) override { solve(r, x, true); }
  bool capturable() const override { return false; }

 private:
  void solve(ConstView r, View x, bool adjoint);

  std::vector<double> row_scales_;
  std::vector<double> column_scales_;
  std::unique_ptr<Direct> factors_;
};

}  // namespace sparsa::detail
