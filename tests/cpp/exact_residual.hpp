// A residual that is still right at the rounding floor of double precision.
#pragma once

#include "common.hpp"

/// |b - A x|, summed in long double, for a matrix on the host.
inline double exact_residual(const Csr& a, const Vector& x, const Vector& b) {
  using Long = std::complex<long double>;
  const Indices offsets = to_std_vector<Index>(a.offsets());
  const Indices columns = to_std_vector<Index>(a.columns());
  const Values entries = values_of(a.values());
  const Values answer = values_of(x);
  const Values given = values_of(b);
  long double squares = 0;
  for (Index row = 0; row < a.rows(); ++row) {
    Long residual = given[row];
    for (Index p = offsets[row]; p < offsets[row + 1]; ++p) {
      residual -= Long(entries[p]) * Long(answer[columns[p]]);
    }
    squares += std::norm(residual);
  }
  return static_cast<double>(std::sqrt(squares));
}
