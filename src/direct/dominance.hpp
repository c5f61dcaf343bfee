// A proof that a matrix is regular, however ill-conditioned it is.
#pragma once

#include "sparse/matrix.hpp"

namespace sparsa::detail {

/// Whether no row's other entries outweigh its diagonal by more than rounding, and each row is tied
/// by a chain of entries to one whose diagonal dominates firmly (Shivakumar and Chew, 1974). Those
/// of conduction with a fixed boundary are, at any contrast. The matrix is on the host, in double
/// precision.
bool is_chained_dominant(const Matrix& a);

}  // namespace sparsa::detail
