// Sparse matrices of small dense blocks. The pattern is that of the nodes, and the values lie as
// they would in scalar CSR with every block stored whole. With 1 x 1 blocks it is plain CSR.
#pragma once

#include "kernels/csr.hpp"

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
    return {nodes.columns + first, blocks, width, (first * height + Index{within} * blocks) * width};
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
  BlockRef<const V> a;

  SPARSA_INLINE Index row_in(Index slot) const { return slot; }

  template <class Sum, class X>
  SPARSA_INLINE Sum times(Index /*slot*/, Cell at, const X* x) const {
    const BlockRow row = a.row(at.row);
    x += at.column;
    Sum sum{};
#ifdef __CUDACC__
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

/// Over a sample of rows: their entries, and what they would store with blocks of each size.
struct MeasureBlockFill {
  static constexpr int largest = 7;
  using Totals = TotalsOf<largest>;
  PatternRef a;
  Index step;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const int* columns = a.columns + a.begin(at.row * step);
    const int length = smaller(a.length(at.row * step), 256);
    for (int k = at.lane; k < length; k += at.lanes) {
      SPARSA_UNROLL
      for (int size = 1; size <= largest; ++size) {
        if (k == 0 || columns[k] / size != columns[k - 1] / size) totals.add(size - 1, size);
      }
    }
  }
};

/// Merges the rows of each node. It counts into `offsets` if `columns` is null, and else fills.
struct MergeNodeRows {
  static constexpr int most_rows = 16;
  PatternRef a;
  int size;
  Index* offsets;
  int* columns;

  SPARSA_INLINE void operator()(Index node) const {
    int taken[most_rows];
    for (int r = 0; r < size; ++r) taken[r] = 0;
    int length = 0;
    for (int done = 0;; ++length) {
      int lowest = largest_int;
      for (int r = 0; r < size; ++r) {
        const int* row = a.columns + a.begin(node * size + r);
        const int end = a.length(node * size + r);
        int k = taken[r];
        while (k < end && row[k] < done) ++k;
        if (k < end) lowest = smaller(lowest, row[k]);
        taken[r] = k;
      }
      if (lowest == largest_int) break;
      if (columns != nullptr) columns[offsets[node] + length] = lowest / size;
      done = (lowest / size + 1) * size;
    }
    if (columns == nullptr) offsets[node] = length;
  }
};

/// Copies scalar CSR into blocks whose other values are zero.
template <class T>
struct ScatterIntoBlocks {
  CsrRef<T> a;
  BlockRef<Wide<T>> to;

  SPARSA_INLINE void operator()(Cell at) const {
    const BlockRow row = to.row(at.row);
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      const int column = a.columns[p];
      const Index slot = lower_bound(row.nodes, 0, row.blocks, column / row.width);
      to.values[row.begin + slot * row.width + column % row.width] = widen(a.values[p]);
    }
  }
};

/// to = the adjoint of `from`. `order` gives each block of `to` its number in `from`.
template <class T>
struct AdjointBlocks {
  BlockRef<const T> from;
  const Index* order;
  BlockRef<T> to;

  SPARSA_INLINE void operator()(Cell at) const {
    const BlockRow row = to.row(at.row);
    const Index* sources = order + (row.nodes - to.nodes.columns);
    for (int slot = at.lane; slot < row.blocks; slot += at.lanes) {
      T* target = to.values + row.begin + Index{slot} * row.width;
      if (from.height * from.width == 1) {
        *target = conjugate(from.values[sources[slot]]);
        continue;
      }
      const int node = row.nodes[slot];
      const T* source = from.block(node, static_cast<int>(sources[slot] - from.nodes.begin(node))) +
                        static_cast<int>(at.row) % to.height;
      for (int c = 0; c < row.width; ++c) target[c] = conjugate(source[c * from.stride(node)]);
    }
  }
};

/// The values of C = A B. A thread owns a 3 x 3 tile of one block of C, and looks for the blocks of
/// B that it needs: the arithmetic outweighs the search, and no two threads meet.
template <class T>
struct BlockProductValues {
  static constexpr int lanes = 32;
  static constexpr int tile = 3;
  BlockRef<const T> a;
  BlockRef<const T> b;
  BlockRef<T> c;
  /// Teams for each node.
  int shares;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index item) const {
    const auto node = static_cast<int>(item / shares);
    const int across = (c.width + tile - 1) / tile;
    const int tiles = across * ((c.height + tile - 1) / tile);
    const Index work = Index{c.nodes.length(node)} * tiles;
    for (Index k = item % shares * Team::size + team.rank(); k < work; k += shares * Team::size) {
      const auto which = static_cast<int>(k % tiles);
      compute(node, static_cast<int>(k / tiles), which / across * tile, which % across * tile);
    }
  }

 private:
  SPARSA_INLINE void compute(int node, int slot, int top, int left) const {
    const int target = c.nodes.columns[c.nodes.begin(node) + slot];
    // Past the block's edge a tile repeats the last row or column, which saves the branches.
    Index rows[tile];
    int columns[tile];
    SPARSA_UNROLL
    for (int i = 0; i < tile; ++i) {
      rows[i] = smaller(top + i, c.height - 1) * a.stride(node);
      columns[i] = smaller(left + i, c.width - 1);
    }
    T sums[tile][tile] = {};
    const int* middles = a.nodes.columns + a.nodes.begin(node);
    for (int k = 0, count = a.nodes.length(node); k < count; ++k) {
      const int middle = middles[k];
      const Index found = b.nodes.find(middle, target);
      if (found < 0) continue;
      const T* first = a.block(node, k);
      const T* second = b.block(middle, static_cast<int>(found - b.nodes.begin(middle)));
      const Index stride = b.stride(middle);
      for (int inner = 0; inner < a.width; ++inner, second += stride) {
        SPARSA_UNROLL
        for (int i = 0; i < tile; ++i) {
          SPARSA_UNROLL
          for (int j = 0; j < tile; ++j) sums[i][j] += first[rows[i] + inner] * second[columns[j]];
        }
      }
    }
    SPARSA_UNROLL
    for (int i = 0; i < tile; ++i) {
      T* row = c.block(node, slot) + smaller(top + i, c.height - 1) * c.stride(node);
      SPARSA_UNROLL
      for (int j = 0; j < tile; ++j) row[columns[j]] = sums[i][j];
    }
  }
};

}  // namespace sparsa::kernels
