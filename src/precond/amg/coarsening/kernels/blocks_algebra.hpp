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

/// The blocks of A B that C has, on the CPU. A cell is a node. Its blocks are made of tiles of a
/// constant size, whose loops the compiler unrolls.
template <class T, int Height, int Depth, int Width>
struct BlockProductByTiles {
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
      for (int slot = 0; slot < right.blocks; ++slot) {
        const int place = place_of(result, right.nodes[slot]);
        if (place < 0) continue;
        add_block(a.block(node, k), a.stride(node), b.block(middle, slot), b.stride(middle),
                  c.block(node, place), c.stride(node));
      }
    }
  }

 private:
  /// Or -1. Its branches do not depend on the columns, which no processor would predict.
  SPARSA_INLINE static int place_of(const BlockRow& row, int column) {
    if (row.blocks == 0) return -1;
    int place = 0;
    for (int count = row.blocks; count > 1; count -= count / 2) {
      place += row.nodes[place + count / 2] <= column ? count / 2 : 0;
    }
    return row.nodes[place] == column ? place : -1;
  }

  SPARSA_INLINE void add_block(const T* left, Index left_stride, const T* right, Index right_stride,
                               T* target, Index stride) const {
    for (int top = 0; top < c.height; top += Height) {
      for (int inner = 0; inner < a.width; inner += Depth) {
        for (int first = 0; first < c.width; first += Width) {
          T factors[Depth][Width];
          for (int d = 0; d < Depth; ++d) {
            for (int j = 0; j < Width; ++j)
              factors[d][j] = right[(inner + d) * right_stride + first + j];
          }
          for (int i = top; i < top + Height; ++i) {
            T sums[Width];
            for (int j = 0; j < Width; ++j) sums[j] = target[i * stride + first + j];
            for (int d = 0; d < Depth; ++d) {
              const T entry = left[i * left_stride + inner + d];
              for (int j = 0; j < Width; ++j) sums[j] += entry * factors[d][j];
            }
            for (int j = 0; j < Width; ++j) target[i * stride + first + j] = sums[j];
          }
        }
      }
    }
  }
};

/// The same on a GPU. A warp takes a few neighbouring blocks of C, a column to a lane, so it reads
/// B in runs. First its lanes each look up one row of B, and put A's blocks in shared memory. The
/// arithmetic then waits only for B, of which it reads several rows at once.
template <class T, int Height>
struct BlockProductByColumns {
  static constexpr int lanes = subgroup_size;
  static constexpr int most_blocks = 8;
  /// The columns of A's blocks that are taken together.
  static constexpr int depth = 3;

  struct alignas(16) Factors {
    T of[depth][Height];
  };
  /// A row of B that has some of the blocks. They follow one another from `begin`.
  struct alignas(16) Source {
    Index begin;
    int stride;
    /// Four bits for each block: its place among them, from 1, or 0.
    unsigned places;
  };
  struct Scratch {
    Factors factors[lanes];
    Source sources[lanes];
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

    T sums[Height] = {};
    for (int batch = 0; batch < left.blocks; batch += lanes) {
      const int useful =
          look_up(team, left, batch + team.rank(), c.row(node, 0).nodes + first, count);
      for (int inner = 0; inner < a.width; inner += depth) {
        team.sync();
        for (int e = team.rank(); e < useful * depth; e += lanes) {
          const int d = inner + e % depth;
          const T* from = a.values + left.begin + Index{scratch.entries[e / depth]} * a.width + d;
          SPARSA_UNROLL
          for (int i = 0; i < Height; ++i) {
            scratch.factors[e / depth].of[e % depth][i] =
                d < a.width && top + i < c.height ? from[i * a.stride(node)] : T{};
          }
        }
        team.sync();
        if (slot < count) add_rows(scratch, useful, slot, inner, column, sums);
      }
    }
    SPARSA_UNROLL
    for (int i = 0; i < Height; ++i) {
      if (slot < count && top + i < c.height) {
        c.block(node, first + slot)[(top + i) * c.stride(node) + column] = sums[i];
      }
    }
  }

  SPARSA_INLINE void add_rows(const Scratch& scratch, int useful, int slot, int inner, int column,
                              T (&sums)[Height]) const {
    constexpr int together = complex_type<T> ? 2 : 4;
    SPARSA_UNROLL_BY(1)
    for (int first = 0; first < useful; first += together) {
      T rights[together][depth];
      SPARSA_UNROLL
      for (int k = 0; k < together; ++k) {
        const Source source = scratch.sources[smaller(first + k, useful - 1)];
        const auto place =
            static_cast<int>(first + k < useful ? source.places >> 4 * slot & 15 : 0);
        const T* from = b.values + source.begin + Index{inner} * source.stride +
                        ((place - 1) * b.width + column);
        SPARSA_UNROLL
        for (int d = 0; d < depth; ++d) {
          rights[k][d] = place > 0 && inner + d < a.width ? from[Index{d} * source.stride] : T{};
        }
      }
      SPARSA_UNROLL
      for (int k = 0; k < together; ++k) {
        const Factors factors = scratch.factors[smaller(first + k, useful - 1)];
        SPARSA_UNROLL
        for (int d = 0; d < depth; ++d) {
          SPARSA_UNROLL
          for (int i = 0; i < Height; ++i) sums[i] += factors.of[d][i] * rights[k][d];
        }
      }
    }
  }

  /// Lists the sources, in the order of A's row. Returns how many there are.
  template <class Team>
  SPARSA_INLINE int look_up(const Team& team, const BlockRow& left, int entry, const int* targets,
                            int count) const {
    BlockRow right{};
    if (entry < left.blocks) right = b.row(left.nodes[entry], 0);
    const int skipped = lower_bound(right.nodes, 0, right.blocks, targets[0]);
    // Between the first target and the last, every block of that row is one of C's. Otherwise the
    // row has only one block.
    unsigned places = 0;
    for (int slot = 0, place = skipped; slot < count && place < right.blocks; ++slot) {
      if (right.nodes[place] == targets[slot])
        places |= static_cast<unsigned>(++place - skipped) << 4 * slot;
    }
    const int k = team.sum_before(places != 0 ? 1 : 0);
    team.sync();
    if (places != 0) {
      auto& scratch = team.template scratch<Scratch>();
      scratch.sources[k] = {right.begin + Index{skipped} * b.width, right.blocks * b.width, places};
      scratch.entries[k] = entry;
    }
    return team.sum(places != 0 ? 1 : 0);
  }
};

}  // namespace sparsa::kernels
