// Checks a matrix against the declared needs of a method and a tree of preconditioners.
#pragma once

#include "precond/tree/type.hpp"

namespace sparsa::detail {

struct Subject {
  MatrixView a;
  /// For an operator, it reports properties that satisfy every method.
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
