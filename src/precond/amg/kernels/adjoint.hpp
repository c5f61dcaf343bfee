// Kernels that turn a scaled level into that of the adjoint. Where s has the signs E, the adjoint
// of B = diag(s) A diag(|s|) is scaled as E B^H E. The transfers between levels stay as they are.
#pragma once

#include "sparse/kernels/blocks.hpp"

namespace sparsa::kernels {

template <class T>
SPARSA_INLINE T mirrored(T value, const double* scale, Index row, Index column) {
  return (scale[row] < 0) == (scale[column] < 0) ? conjugate(value) : T{} - conjugate(value);
}

/// For square blocks. `order` gives each block's place in `from`.
template <class V>
struct MirrorScaled {
  BlockRef<const V> from;
  const Index* order;
  const double* scale;
  BlockRef<V> to;

  SPARSA_INLINE void operator()(Cell at) const {
    const BlockRow row = to.row(at.row);
    const Index* sources = order + (row.nodes - to.nodes.columns);
    row.each(at, [&](Index p, int j) {
      const int node = j / to.width;
      const auto slot =
          static_cast<int>(sources[(p - row.begin) / to.width] - from.nodes.begin(node));
      const Index within = j % to.width * from.stride(node) + at.row % to.height;
      to.values[p] = mirrored(from.block(node, slot)[within], scale, at.row, j);
    });
  }
};

/// For a dense matrix of order n.
template <class T>
struct MirrorDense {
  const T* from;
  const double* scale;
  int n;
  T* to;

  SPARSA_INLINE void operator()(Index i) const {
    to[i] = mirrored(from[i % n * n + i / n], scale, i / n, i % n);
  }
};

}  // namespace sparsa::kernels
