// C = A B on the CPU, row by row (Gustavson's method). Each entry adds its products in the order of
// A's row, so the result does not depend on the number of threads.
#pragma once

#include "sparse/matrix.hpp"

namespace sparsa::detail {

PatternPtr host_product_pattern(const Pattern& a, const Pattern& b);

/// Fills the values of c, which has the product's pattern.
void host_product_values(const Matrix& a, const Matrix& b, const Matrix& c);

/// Both in one pass.
Matrix host_product(const Matrix& a, const Matrix& b);

}  // namespace sparsa::detail
