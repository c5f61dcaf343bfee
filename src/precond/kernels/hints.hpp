// Checks on a caller's hints.
#pragma once

#include "device/kernels/kernel.hpp"
#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

/// Flags the first of some finite numbers that is not an integer.
struct FindFraction {
  using Totals = TotalsOf<0, 1>;
  const double* values;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    if (values[at.row] != ::floor(values[at.row])) totals.flag(0, at.row);
  }
};

/// Flags the first entry that is not finite.
template <class T>
struct FindBrokenEntry {
  using Totals = TotalsOf<0, 1>;
  const T* values;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    if (!is_finite(values[at.row])) totals.flag(0, at.row);
  }
};

/// Flags the first row that is not an edge. An edge has a 1 and a -1, of which either may be left
/// out with its vertex. Stored zeros do not count.
template <class T>
struct FindFalseEdge {
  using Totals = TotalsOf<0, 1>;
  CsrRef<T> gradient;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    int starts = 0;
    int ends = 0;
    int others = 0;
    for (Index p = gradient.begin(at.row); p < gradient.end(at.row); ++p) {
      const T value = gradient.values[p];
      if (value == convert<T>(1.0)) {
        ++ends;
      } else if (value == convert<T>(-1.0)) {
        ++starts;
      } else if (!(value == T{})) {
        ++others;
      }
    }
    if (starts > 1 || ends > 1 || others > 0) totals.flag(0, at.row);
  }
};

}  // namespace sparsa::kernels
