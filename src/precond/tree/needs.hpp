// Holding a matrix to what a method and a tree of preconditioners declare that they need.
#pragma once

#include "precond/tree/type.hpp"

namespace sparsa::detail {

struct Subject {
  MatrixView a;
  /// Those of an operator claim all that any method needs.
  const Analysis& analysis;
  bool matrix_free;
  /// Whether rows of zeros are allowed, as a null space is looked for.
  bool may_be_singular;
};

/// These throw ValueError, with the reason and the node's path. The preconditioner is null if it is
/// left to "auto".
void require_suits(const NodeSpec& node, const Subject& subject);
void require_suits(const MethodType& method, const NodeSpec* preconditioner,
                   const Subject& subject);

}  // namespace sparsa::detail
