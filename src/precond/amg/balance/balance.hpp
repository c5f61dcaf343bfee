// Scaling that makes multigrid independent of the units of rows and unknowns.
//
// Interpolation preserves constants, and restriction is its adjoint. So the constant vector must be
// smooth for A and its transpose: rows and columns must be weakly diagonally dominant. If they are
// not, the hierarchy is built for a weighted matrix diag(left) A diag(right).
#pragma once

#include <optional>

#include "precond/amg/balance/weights.hpp"
#include "precond/amg/scaling.hpp"
#include "precond/amg/settings.hpp"

namespace sparsa::detail {

class Balance {
 public:
  /// For a matrix that comes with so many modes.
  explicit Balance(int modes) : modes_(modes) {}

  /// Finds the weights for `a`, whose nodes have `block_size` unknowns and whose own scaling is
  /// measured. Returns the weighted matrix, in double precision, if there are any. Once there are,
  /// they stay at their addresses.
  std::optional<Matrix> operator()(const Matrix& a, const Scaling& scaling, int block_size,
                                   const AmgSettings& settings);

  const std::optional<Weights>& weights() const { return weights_; }
  /// Whether they have made the latest matrix symmetric, which it was not.
  bool symmetric() const { return symmetric_; }
  Index bytes() const { return weights_ ? weights_->left.bytes() + weights_->right.bytes() : 0; }

 private:
  int modes_;
  /// A refresh does not repeat a search for them that found nothing.
  bool may_weigh_columns_ = true;
  std::optional<Weights> weights_;
  bool symmetric_ = false;
};

}  // namespace sparsa::detail
