// Cutting long rows into segments.
#pragma once

#include "sparse/spmv/kernels/spmv.hpp"

namespace sparsa::kernels {

/// Both the pieces and their number grow as the root of the row's length.
SPARSA_INLINE int segment_length(int row_length) {
  return larger(256, static_cast<int>(::sqrt(32.0 * row_length)) / 128 * 128);
}

struct CountLongRowEntries {
  using Totals = TotalsOf<1>;
  PatternRef a;
  int long_row;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    totals.add(0, a.length(at.row) > long_row ? a.length(at.row) : 0);
  }
};

struct CountSegments {
  PatternRef a;
  int long_row;
  const int* order;
  Index* counts;
  SPARSA_INLINE void operator()(Index slot) const {
    const int length = a.length(order != nullptr ? order[slot] : slot);
    counts[slot] = length > long_row ? (length - 1) / segment_length(length) + 1 : 0;
  }
};

struct FillSegments {
  PatternRef a;
  const int* order;
  const Index* starts;
  Segment* segments;
  SPARSA_INLINE void operator()(Index slot) const {
    const Index row = order != nullptr ? order[slot] : slot;
    const int length = segment_length(a.length(row));
    Index begin = a.begin(row);
    for (Index s = starts[slot]; s < starts[slot + 1]; ++s, begin += length) {
      segments[s] = {begin, static_cast<int>(smaller(Index{length}, a.end(row) - begin)),
                     static_cast<int>(slot)};
    }
  }
};

}  // namespace sparsa::kernels
