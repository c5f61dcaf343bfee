// An operator that is made from a matrix, to stand for its inverse.
#pragma once

#include "matrix/matrix.hpp"
#include "matrix/operator.hpp"

namespace sparsa::detail {

class Preconditioner : public Operator {
 public:
  /// Follows the matrix's new values. Returns true if it did so in place; otherwise a recorded
  /// iteration is void, and `reserve` must be called again.
  virtual bool refresh(const Matrix& a) = 0;
};

}  // namespace sparsa::detail
