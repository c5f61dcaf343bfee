// Measures of C = A B, to refuse one that is too large and to cut one into panels for the vendor.
#pragma once

#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

/// A row of C has at least as many entries as the longest row of B that goes into it.
struct LeastProductEntries {
  using Totals = TotalsOf<1>;
  PatternRef a;
  PatternRef b;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    int longest = 0;
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      longest = larger(longest, b.length(a.columns[p]));
    }
    longest = at.max(longest);
    if (at.lane == 0) totals.add(0, longest);
  }
};

struct CountProducts {
  PatternRef a;
  PatternRef b;
  Index* counts;

  SPARSA_INLINE void operator()(Cell at) const {
    Index count = 0;
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      count += b.length(a.columns[p]);
    }
    count = at.sum(count);
    if (at.lane == 0) counts[at.row] = count;
  }
};

struct PanelRowLengths {
  const int* offsets;
  Index* lengths;
  SPARSA_INLINE void operator()(Index row) const { lengths[row] = offsets[row + 1] - offsets[row]; }
};

}  // namespace sparsa::kernels
