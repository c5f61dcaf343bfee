// Nodes of consecutive rows.
#pragma once

#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

inline constexpr int largest_node = 16;

/// The first node lacks its first `skipped` rows, and the last may be short too.
struct NodeRuns {
  int rows;
  int size = 1;
  int skipped = 0;

  Index count() const { return rows > 0 ? (Index{rows} + skipped + size - 1) / size : 0; }

  SPARSA_INLINE int node_of(int row) const {
    return static_cast<int>((static_cast<unsigned>(row) + skipped) / static_cast<unsigned>(size));
  }
  /// The row of one of a node's unknowns, which may be one that is lacking.
  SPARSA_INLINE Index row_of(Index node, int place) const { return node * size + place - skipped; }
  SPARSA_INLINE bool has(Index row) const { return row >= 0 && row < rows; }
  SPARSA_INLINE int begin(Index node) const {
    return static_cast<int>(larger<Index>(row_of(node, 0), 0));
  }
  SPARSA_INLINE int end(Index node) const {
    return static_cast<int>(smaller<Index>(row_of(node, size), rows));
  }
};

}  // namespace sparsa::kernels
