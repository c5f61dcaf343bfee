// An operator that is made from a matrix, to stand for its inverse.
#pragma once

#include "operator/operator.hpp"
#include "sparse/matrix.hpp"

namespace sparsa::detail {

class Preconditioner : public Operator {
 public:
  /// Follows the matrix's new values. Returns true if it did so in place; otherwise a recorded
  /// iteration is void, and `reserve` must be called again.
  virtual bool refresh(const Matrix& a) = 0;

  /// Makes what `apply_adjoint` needs from the present set-up; after a refresh in place, in place.
  /// `reserve` must follow the first call. One that was told that its matrix is Hermitian gets
  /// none.
  virtual void prepare_adjoint() {}
  /// y = M^H x. One that is not always Hermitian overrides this.
  virtual void apply_adjoint(ConstView x, View y) { apply(x, y); }
};

}  // namespace sparsa::detail
