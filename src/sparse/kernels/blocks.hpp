// Sparse matrices of small dense blocks. The pattern is that of the nodes, and the values lie as
// they would in scalar CSR with every block stored whole. With 1 x 1 blocks it is plain CSR.
#pragma once

#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

/// One scalar row of such a matrix.
struct BlockRow {
  const int* nodes;
  int blocks;
  int width;
  /// Of its first value.
  Index begin;

  /// Calls visit(position, column) for this lane's share of the entries.
  template <class Visit>
  SPARSA_INLINE void each(Cell at, Visit visit) const {
    if (width == 1) {
      for (int k = at.lane; k < blocks; k += at.lanes) visit(begin + k, nodes[k]);
      return;
    }
    for (int slot = at.lane; slot < blocks; slot += at.lanes) {
      const Index first = begin + Index{slot} * width;
      const int column = nodes[slot] * width;
      for (int c = 0; c < width; ++c) visit(first + c, column + c);
    }
  }
};

template <class T>
struct BlockRef {
  PatternRef nodes;
  int height;
  int width;
  T* values;

  SPARSA_INLINE BlockRow row(int node, int within) const {
    const Index first = nodes.begin(node);
    const int blocks = nodes.length(node);
    return {nodes.columns + first, blocks, width,
            (first * height + Index{within} * blocks) * width};
  }
  SPARSA_INLINE BlockRow row(Index scalar_row) const {
    const auto which = static_cast<int>(scalar_row);
    return height == 1 ? row(which, 0) : row(which / height, which % height);
  }
  /// The first value of a node's block; its rows are `stride(node)` apart.
  SPARSA_INLINE T* block(int node, int slot) const {
    return values + (nodes.begin(node) * height + slot) * width;
  }
  SPARSA_INLINE Index stride(int node) const { return Index{nodes.length(node)} * width; }
};

/// The layout of kernels::RowProduct for blocks: one index serves a whole block.
template <class V>
struct BlockRows {
  static constexpr bool shares_rows = true;
  BlockRef<const V> a;

  SPARSA_INLINE Index row_in(Index slot) const { return slot; }

  template <class Sum, class X>
  SPARSA_INLINE Sum times(Index /*slot*/, Cell at, const X* x) const {
    const BlockRow row = a.row(at.row);
    x += at.column;
    Sum sum{};
#ifdef SPARSA_GPU
    constexpr int batch = 4;
    const V* values = a.values + row.begin;
    const int count = row.blocks * row.width;
    // Each lane walks the row in steps of `lanes`, as a block and a place in it.
    const int slot_step = at.lanes / row.width;
    const int place_step = at.lanes % row.width;
    int slot = at.lane / row.width;
    int place = at.lane % row.width;
    for (int first = at.lane; first < count; first += batch * at.lanes) {
      int columns[batch];
      V entries[batch];
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) {
        const int step = first + k * at.lanes;
        columns[k] = step < count ? row.nodes[slot] * row.width + place : -1;
        entries[k] = step < count ? load_once(values + step) : V{};
        place += place_step;
        const bool carry = place >= row.width;
        slot += slot_step + (carry ? 1 : 0);
        place -= carry ? row.width : 0;
      }
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) {
        sum += entries[k] * (columns[k] >= 0 ? x[Index{columns[k]} * at.columns] : X{});
      }
    }
#else
    if (row.width % 3 == 0) return in_threes<Sum>(row, x, at.columns);
    row.each(at, [&](Index p, int column) { sum += a.values[p] * x[Index{column} * at.columns]; });
#endif
    return at.sum(sum);
  }

 private:
  /// The usual widths, with three chains of additions.
  template <class Sum, class X>
  SPARSA_INLINE Sum in_threes(const BlockRow& row, const X* x, Index stride) const {
    const V* values = a.values + row.begin;
    Sum sums[3] = {};
    for (int slot = 0; slot < row.blocks; ++slot) {
      const X* factors = x + row.nodes[slot] * stride * row.width;
      for (int c = 0; c < row.width; c += 3, values += 3) {
        for (int k = 0; k < 3; ++k) sums[k] += values[k] * factors[(c + k) * stride];
      }
    }
    return sums[0] + sums[1] + sums[2];
  }
};

}  // namespace sparsa::kernels
