// A cycle's step on a matrix of blocks, for one column.
#pragma once

#include "precond/amg/kernels/cycle.hpp"
#include "sparse/kernels/blocks.hpp"

namespace sparsa::kernels {

/// For blocks that are made of square tiles of this size. A cell takes a row of tiles, and a lane
/// one tile at a time, whose entries lie at constant offsets and share their elements of x.
template <class V, int Size>
struct NodeProduct {
  static constexpr int one_column_lanes = std::is_same_v<V, float> ? 4 + 8 + 16 + 32 : other_lanes;
  /// With fewer, the compiler would make the loads of a tile wait for one another.
  static constexpr int registers = std::is_same_v<V, float> ? 64 : 0;
  CycleStep<V> step;
  BlockRef<const V> a;
  const V* x;

  SPARSA_INLINE void operator()(Cell at) const {
    const auto group = static_cast<int>(at.row);
    const int node = divide(group, a.height / Size);
    const BlockRow row = a.row(node, group * Size - node * a.height);
    const int across = a.width / Size;
    const Index stride = a.stride(node);
    const Cell mine{group * Size + smaller(at.lane, Size - 1), 0, 1};
    const auto operands = step.fetch(mine);
    V sums[Size] = {};
    SPARSA_UNROLL_BY(1)
    for (int tile = at.lane; tile < row.blocks * across; tile += at.lanes) {
      const V* values = a.values + row.begin + tile * Size;
      V entries[Size][Size];
      SPARSA_UNROLL
      for (int j = 0; j < Size; ++j) {
        SPARSA_UNROLL
        for (int i = 0; i < Size; ++i) entries[j][i] = values[i * stride + j];
      }
      const int slot = divide(tile, across);
      const V* factors = x + ((row.nodes[slot] - slot) * across + tile) * Size;
      SPARSA_UNROLL
      for (int j = 0; j < Size; ++j) {
        SPARSA_UNROLL
        for (int i = 0; i < Size; ++i) sums[i] += entries[j][i] * factors[j];
      }
    }

    V own{};
    SPARSA_UNROLL
    for (int i = 0; i < Size; ++i) {
      sums[i] = at.sum(sums[i]);
      if (at.lane == i) own = sums[i];
    }
    if (at.lane < Size) step.take(mine, own, operands);
    // A cell of the CPU has one lane for all the rows.
    SPARSA_UNROLL
    for (int i = 1; i < Size; ++i) {
      const Cell other{group * Size + i, 0, 1};
      if (at.lanes == 1) step.take(other, sums[i], step.fetch(other));
    }
  }

 private:
  /// Nearly all blocks have one or two tiles each way.
  SPARSA_INLINE static int divide(int count, int tiles) {
    return tiles <= 2 ? count >> (tiles - 1) : count / tiles;
  }
};

}  // namespace sparsa::kernels
