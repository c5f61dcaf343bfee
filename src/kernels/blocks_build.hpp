// Kernels that find the blocks of a scalar matrix, and copy it into them.
#pragma once

#include "kernels/blocks.hpp"

namespace sparsa::kernels {

/// Over a sample of rows: what they would store with blocks of each size from 1, and then their
/// runs of consecutive columns.
struct MeasureBlockFill {
  static constexpr int largest = 7;
  using Totals = TotalsOf<largest + 1>;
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
      if (k == 0 || columns[k] != columns[k - 1] + 1) totals.add(largest, 1);
    }
  }
};

/// Flags a row that does not consist of the whole blocks that its node's first row has.
struct FindBrokenBlocks {
  using Totals = TotalsOf<0, 1>;
  PatternRef a;
  int size;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const int first = static_cast<int>(at.row) / size * size;
    const int length = a.length(at.row);
    bool whole = length == a.length(first) && length % size == 0;
    const int* mine = a.columns + a.begin(at.row);
    const int* model = a.columns + a.begin(first);
    for (int k = at.lane * size; whole && k < length; k += at.lanes * size) {
      whole =
          mine[k] == model[k] && mine[k] % size == 0 && mine[k + size - 1] == mine[k] + size - 1;
    }
    if (!whole) totals.flag(0, at.row);
  }
};

/// The nodes' pattern, where all blocks are whole.
struct ListWholeBlocks {
  PatternRef a;
  int size;
  Index* offsets;
  int* columns;

  SPARSA_INLINE void operator()(Cell at) const {
    const Index row = at.row * size;
    const Index begin = a.begin(row) / (size * size);
    const int blocks = a.length(row) / size;
    for (int k = at.lane; k < blocks; k += at.lanes) {
      columns[begin + k] = a.columns[a.begin(row) + k * size] / size;
    }
    if (at.lane == 0) offsets[at.row + 1] = begin + blocks;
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

}  // namespace sparsa::kernels
