// C = R A P on the CPU, a row at a time, so that neither R A nor A P is stored. The result does not
// depend on the number of threads.
#pragma once

#include "sparse/matrix.hpp"

namespace sparsa::detail {

struct TripleProduct {
  /// Without a pattern if it or R A had too many entries.
  Matrix c;
  /// Those of the larger of the two, counted only until they were too many.
  Index entries = 0;
};

/// The matrices are float64 or complex128.
TripleProduct host_triple_product(const Matrix& r, const Matrix& a, const Matrix& p,
                                  Index most_entries);
/// Fills the values of c, which has the product's pattern.
void host_triple_product_values(const Matrix& r, const Matrix& a, const Matrix& p, const Matrix& c);

}  // namespace sparsa::detail
