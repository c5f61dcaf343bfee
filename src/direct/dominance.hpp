// A proof that a matrix is nonsingular, however ill-conditioned it is.
#pragma once

#include "sparse/matrix.hpp"

namespace sparsa::detail {

/// Weakly chained diagonal dominance (Shivakumar and Chew, 1974): each row is weakly dominant, to
/// rounding, and has a path to a strictly dominant one. That holds for diffusion with a Dirichlet
/// boundary, at any contrast. The matrix is on the host, in double precision.
bool is_chained_dominant(const Matrix& a);

}  // namespace sparsa::detail
