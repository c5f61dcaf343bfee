// Kernels that find the blocks of a scalar matrix, and copy it into them.
#pragma once

#include "device/kernels/hash.hpp"
#include "sparse/kernels/blocks.hpp"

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

/// Over a sample of rows: the nodes of this size that they reach, and how many of those another row
/// of the same node does not.
struct CompareNodeRows {
  enum { reached, missed };
  using Totals = TotalsOf<2>;
  PatternRef a;
  Index step;
  int size;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index row = at.row * step + scramble(at.row) % step;
    // Half a node away, which is in another node if the true ones are smaller.
    const Index other = row - row % size + (row + size / 2) % size;
    // A Dirichlet row says nothing of the others.
    if (a.length(other) <= 1) return;
    const int* columns = a.columns + a.begin(row);
    const int* theirs = a.columns + a.begin(other);
    const int length = smaller(a.length(row), 256);
    for (int k = at.lane; k < length; k += at.lanes) {
      const int node = columns[k] / size;
      if (k > 0 && node == columns[k - 1] / size) continue;
      const int place = lower_bound(theirs, 0, a.length(other), node * size);
      totals.add(reached, 1);
      if (place == a.length(other) || theirs[place] / size != node) totals.add(missed, 1);
    }
  }
};

/// Over a sample of rows: those that are coupled, and those among them that tie unlike unknowns as
/// in elasticity. Such a row has positive couplings to some of them, and either a large one within
/// its node or strong couplings to them across nodes. Other ranks' columns are passed over.
template <class T>
struct CountTiedRows {
  enum { coupled, tied };
  using Totals = TotalsOf<2>;
  CsrRef<T> a;
  Index rows;
  /// The place of the first row in its node.
  int first;
  Index step;
  int size;
  /// If set, entries are measured relative to both of their diagonals.
  bool hermitian;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const auto i = static_cast<int>(at.row * step + scramble(at.row) % step);
    const Wide<T> centre = widen(a.entry(i, i));
    double like = 0;
    double across = 0;
    double pushing = 0;
    double within = 0;
    for (Index p = a.begin(i) + at.lane, end = smaller(a.end(i), a.begin(i) + 256); p < end;
         p += at.lanes) {
      const int j = a.columns[p];
      if (j == i || j >= rows || centre == Wide<T>{}) continue;
      const Wide<T> ratio = widen(a.values[p]) * reciprocal(centre);
      const double theirs = hermitian ? magnitude(a.entry(j, j)) : 0;
      const double weight =
          magnitude(ratio) * (theirs > 0 ? ::sqrt(magnitude(centre)) / ::sqrt(theirs) : 1);
      if ((j - i) % size == 0) {
        like = larger(like, weight);
        continue;
      }
      const bool pushes = real_part(ratio) > -0.9 * magnitude(ratio);
      if (pushes) pushing += weight;
      if ((Index{j} + first) / size != (Index{i} + first) / size) {
        across = larger(across, weight);
      } else if (pushes) {
        within += weight;
      }
    }
    like = at.max(like);
    across = at.max(across);
    pushing = at.sum(pushing);
    within = at.sum(within);
    if (at.lane != 0 || like + across + within == 0) return;
    totals.add(coupled, 1);
    if (within > 0.25 || (across > 0.12 * like && pushing > 0.12 * like)) totals.add(tied, 1);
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
