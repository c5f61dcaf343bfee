// A CSR matrix as kernels see it.
#pragma once

#include "device/kernels/kernel.hpp"

namespace sparsa::kernels {

struct PatternRef {
  const Index* offsets;
  const int* columns;

  SPARSA_INLINE Index begin(Index row) const { return offsets[row]; }
  SPARSA_INLINE Index end(Index row) const { return offsets[row + 1]; }
  SPARSA_INLINE int length(Index row) const { return static_cast<int>(end(row) - begin(row)); }

  /// Where (row, column) is stored, or -1.
  SPARSA_INLINE Index find(Index row, int column) const {
    const int* entries = columns + begin(row);
    const int count = length(row);
    const int k = lower_bound(entries, 0, count, column);
    return k < count && entries[k] == column ? begin(row) + k : -1;
  }
};

template <class T>
struct CsrRef : PatternRef {
  const T* values;

  /// Zero if it is not stored.
  SPARSA_INLINE T entry(Index row, int column) const {
    const Index position = find(row, column);
    return position < 0 ? T{} : values[position];
  }
};

}  // namespace sparsa::kernels
