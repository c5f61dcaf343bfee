// A product of dense blocks, computed only at a pattern's entries.
#pragma once

#include "sparse/spmm/kernels/block_product.hpp"

namespace sparsa::kernels {

/// A cell is an entry (i, j), and its lanes share the product of row i of x and row j of y.
template <class T>
struct SampledProduct {
  struct Factor {
    StridedRef<const T> block;
    bool conjugated;

    SPARSA_INLINE T operator()(int row, Index k) const {
      const T value = *block.at(row, k);
      return conjugated ? conjugate(value) : value;
    }
  };
  const int* rows;
  const int* columns;
  const T* values;
  Factor x;
  Factor y;
  Index depth;
  BlockTarget<T> target;

  SPARSA_INLINE void operator()(Cell at) const {
    const int i = rows[at.row];
    const int j = columns[at.row];
    T sum{};
    SPARSA_UNROLL_BY(4)
    for (Index k = at.lane; k < depth; k += at.lanes) sum += x(i, k) * y(j, k);
    sum = at.sum(sum);
    if (at.lane == 0) target.y.data[at.row] = target.result(sum, values[at.row]);
  }
};

}  // namespace sparsa::kernels
