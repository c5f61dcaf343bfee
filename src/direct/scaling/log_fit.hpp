// Scales that undo any change of units, even D A D^-1, which a few passes over the norms leave.
#pragma once

#include <vector>

#include "sparse/matrix.hpp"

namespace sparsa::detail {

/// Powers of two for the rows, and then for the columns, that bring the entries' logarithms nearest
/// to zero in the mean square (Curtis and Reid, 1972). The matrix is square, on the host and in
/// double precision. It takes up to thousands of passes.
std::vector<double> fit_logarithms(const Matrix& a);

}  // namespace sparsa::detail
