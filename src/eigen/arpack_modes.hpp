// What ARPACK's modes ask beyond EigenOptions, for the Python package's twins of SciPy's functions.
#pragma once

#include <sparsa/eigenvalues.hpp>

namespace sparsa::detail {

struct ArpackMode {
  /// Whether "above" and "below" go on from the far end of the other side, if theirs has under k.
  bool wraps = false;
  /// Makes `which` rank (lambda - zero) / (lambda - sigma), or without sigma lambda - zero.
  std::optional<Scalar> zero = std::nullopt;
  /// Whether it is A that is semidefinite, and that makes the vectors orthonormal. M is then any
  /// Hermitian matrix, and there is a sigma.
  bool buckling = false;
};

/// `eigsh` if `hermitian`, and otherwise `eigs`.
SPARSA_API Eigenpairs find_pairs(const MatrixOrOperator& a, const EigenOptions& options,
                                 bool hermitian, const ArpackMode& mode);

}  // namespace sparsa::detail
