// An operator that is made from a matrix, to stand for its inverse.
#pragma once

#include "matrix/operator.hpp"

namespace sparsa::detail {

class Preconditioner : public Operator {
 public:
  /// Follows the matrix's new values in place, so that a recorded iteration stays valid.
  virtual void refresh() = 0;
};

}  // namespace sparsa::detail
