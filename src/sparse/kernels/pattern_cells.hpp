// A pattern at the resolution of a picture.
#pragma once

#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

/// A row's columns are sorted, so its entries in one cell are found by search and added at once.
struct CountInCells {
  PatternRef a;
  int height;
  int width;
  int across;
  int* counts;

  SPARSA_INLINE void operator()(Cell at) const {
    int* line = counts + Index{static_cast<int>(at.row) / height} * across;
    const int* columns = a.columns + a.begin(at.row);
    const int length = a.length(at.row);
    for (int k = 0; k < length;) {
      const int cell = columns[k] / width;
      const auto limit = static_cast<int>(smaller<Index>((Index{cell} + 1) * width, largest_int));
      const int next = lower_bound(columns, k + 1, length, limit);
      atomic_add(line + cell, next - k);
      k = next;
    }
  }
};

}  // namespace sparsa::kernels
