// The part of the analysis of a rank's rows that needs global row and column numbers.
#pragma once

#include "analysis/kernels/analysis.hpp"
#include "device/kernels/names.hpp"

namespace sparsa::kernels {

/// As SumMirrors, and ScanRows's closed head. `kinds` covers the ghosts.
template <class T>
struct ScanNamedRows {
  enum { mirror_sum, closed_head };
  using Totals = TotalsOf<1, 1>;
  CsrRef<T> a;
  NamesRef names;
  const RowKind* kinds;
  const double* weights;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index row = names[at.row];
    std::uint32_t mirrors = 0;
    Wide<T> sum{};
    int left = 0;
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      const T value = a.values[p];
      const Index column = names[a.columns[p]];
      const std::uint32_t term = mirror_term(static_cast<int>(row & largest_int),
                                             static_cast<int>(column & largest_int), value);
      mirrors += kinds[a.columns[p]] == RowKind::dirichlet ? 0 : term;
      sum += widen(value);
      left |= column < row && !(value == T{}) ? 1 : 0;
    }
    totals.add(mirror_sum, static_cast<std::int32_t>(mirrors));
    sum = at.sum(sum);
    left = at.sum(left);
    const bool closed =
        weights[at.row] * largest_part(sum) <= zero_sum_tolerance(sizeof(Real<T>) == 4);
    totals.raise(closed_head, closed && left == 0 ? 1 : 0);
  }
};

}  // namespace sparsa::kernels
