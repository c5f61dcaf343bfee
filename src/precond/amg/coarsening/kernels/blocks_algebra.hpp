// The adjoint and the product of matrices of blocks, on patterns that are known.
#pragma once

#include "sparse/kernels/blocks.hpp"

namespace sparsa::kernels {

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

/// The values of C = A B on the CPU. A cell is a node, and works through its row of C in tiles
/// that stay in registers.
template <class T>
struct BlockProductByTiles {
  static constexpr int tile = 3;
  BlockRef<const T> a;
  BlockRef<const T> b;
  BlockRef<T> c;

  SPARSA_INLINE void operator()(Cell at) const {
    const auto node = static_cast<int>(at.row);
    const BlockRow left = a.row(node, 0);
    const BlockRow result = c.row(node, 0);
    for (Index k = 0; k < c.stride(node) * c.height; ++k) c.values[result.begin + k] = T{};
    for (int k = 0; k < left.blocks; ++k) {
      const int middle = left.nodes[k];
      const BlockRow right = b.row(middle, 0);
      for (int slot = 0, place = 0; slot < right.blocks; ++slot) {
        place = lower_bound(result.nodes, place, result.blocks, right.nodes[slot]);
        for (int top = 0; top < c.height; top += tile) {
          for (int first = 0; first < c.width; first += tile) {
            add_tile(node, middle, k, slot, place, top, first);
          }
        }
      }
    }
  }

 private:
  SPARSA_INLINE void add_tile(int node, int middle, int k, int slot, int place, int top,
                              int first) const {
    const int height = smaller(int{tile}, c.height - top);
    const int width = smaller(int{tile}, c.width - first);
    const T* left = a.block(node, k) + top * a.stride(node);
    const T* right = b.block(middle, slot) + first;
    T sums[tile][tile] = {};
    for (int inner = 0; inner < a.width; ++inner, right += b.stride(middle)) {
      // Past the block's edge a tile repeats the last row or column, which saves the branches.
      for (int i = 0; i < tile; ++i) {
        const T factor = left[smaller(i, height - 1) * a.stride(node) + inner];
        for (int j = 0; j < tile; ++j) sums[i][j] += factor * right[smaller(j, width - 1)];
      }
    }
    T* target = c.block(node, place) + top * c.stride(node) + first;
    for (int i = 0; i < height; ++i) {
      for (int j = 0; j < width; ++j) target[i * c.stride(node) + j] += sums[i][j];
    }
  }
};

/// The same on a GPU. A warp takes a few neighbouring blocks of C, a column to a lane, so it reads
/// B in runs and shares what it reads of A. First its lanes each look up one row of B, so that the
/// arithmetic waits for no search.
template <class T, int Height>
struct BlockProductByColumns {
  static constexpr int lanes = subgroup_size;
  static constexpr int most_blocks = 8;
  struct Scratch {
    /// For the rows of B that have any of the blocks: the first value of each, or -1.
    Index found[lanes][most_blocks + 1];
    Index strides[lanes];
    int entries[lanes];
  };
  BlockRef<const T> a;
  BlockRef<const T> b;
  BlockRef<T> c;
  /// Blocks for each warp, and warps for each node.
  int blocks;
  int shares;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index item) const {
    const auto node = static_cast<int>(item / shares);
    const int length = c.nodes.length(node);
    for (auto first = static_cast<int>(item % shares) * blocks; first < length;
         first += shares * blocks) {
      for (int top = 0; top < c.height; top += Height) {
        compute(team, node, first, smaller(blocks, length - first), top);
      }
    }
  }

 private:
  template <class Team>
  SPARSA_INLINE void compute(const Team& team, int node, int first, int count, int top) const {
    auto& scratch = team.template scratch<Scratch>();
    const int slot = team.rank() / c.width;
    const int column = team.rank() % c.width;
    const BlockRow left = a.row(node, top);
    Index rows[Height];
    SPARSA_UNROLL
    for (int i = 0; i < Height; ++i) rows[i] = smaller(i, c.height - top - 1) * a.stride(node);

    T sums[Height] = {};
    for (int batch = 0; batch < left.blocks; batch += lanes) {
      const int useful =
          look_up(team, left, batch + team.rank(), c.row(node, 0).nodes + first, count);
      for (int k = 0; k < useful; ++k) {
        const Index found = slot < count ? scratch.found[k][slot] : -1;
        const T* factors = a.values + left.begin + Index{scratch.entries[k]} * a.width;
        SPARSA_UNROLL_BY(3)
        for (int inner = 0; inner < a.width; ++inner) {
          const T right = found >= 0 ? b.values[found + inner * scratch.strides[k] + column] : T{};
          SPARSA_UNROLL
          for (int i = 0; i < Height; ++i) sums[i] += factors[rows[i] + inner] * right;
        }
      }
    }
    SPARSA_UNROLL
    for (int i = 0; i < Height; ++i) {
      if (slot < count && top + i < c.height) {
        c.block(node, first + slot)[(top + i) * c.stride(node) + column] = sums[i];
      }
    }
  }

  /// Fills the scratch, in the order of A's row. Returns how many rows of B it holds.
  template <class Team>
  SPARSA_INLINE int look_up(const Team& team, const BlockRow& left, int entry, const int* targets,
                            int count) const {
    BlockRow right{};
    if (entry < left.blocks) right = b.row(left.nodes[entry], 0);
    int place = lower_bound(right.nodes, 0, right.blocks, targets[0]);
    const int useful = place < right.blocks && right.nodes[place] <= targets[count - 1] ? 1 : 0;
    const int k = team.sum_before(useful);
    team.sync();
    if (useful != 0) {
      auto& scratch = team.template scratch<Scratch>();
      scratch.strides[k] = Index{right.blocks} * b.width;
      scratch.entries[k] = entry;
      // Every block of that row of B is one of C's.
      for (int slot = 0; slot < count; ++slot) {
        const bool present = place < right.blocks && right.nodes[place] == targets[slot];
        scratch.found[k][slot] = present ? right.begin + Index{place++} * b.width : -1;
      }
    }
    team.sync();
    return team.sum(useful);
  }
};

}  // namespace sparsa::kernels
