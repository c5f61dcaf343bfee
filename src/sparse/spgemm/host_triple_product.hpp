// C = R A P on the CPU, a row at a time, so that neither R A nor A P is stored. Its work space
// follows the spread of a row's columns, so it suits matrices with about as many columns as rows.
// The result does not depend on the number of threads.
#pragma once

#include "sparse/matrix.hpp"

namespace sparsa::detail {

struct TripleProduct {
  /// Without a pattern if R A had too many entries.
  Matrix c;
  /// Those of R A, counted only until they were too many.
  Index inner_entries = 0;
};

/// The matrices are float64 or complex128.
TripleProduct host_triple_product(const Matrix& r, const Matrix& a, const Matrix& p,
                                  Index most_inner_entries);
/// Fills the values of c, which has the product's pattern.
void host_triple_product_values(const Matrix& r, const Matrix& a, const Matrix& p, const Matrix& c);

}  // namespace sparsa::detail
