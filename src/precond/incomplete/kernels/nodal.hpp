// A = D (I + L) (I + U) on a pattern of dense blocks, each of which is stored by rows. Vectors in
// the factors' order have room for whole nodes.
#pragma once

#include "precond/incomplete/kernels/invert.hpp"
#include "sparse/trsv/kernels/levels.hpp"

namespace sparsa::kernels {

/// Where the blocks of a strict triangle are: its rows are stored in the order of their levels.
struct NodeTriangle {
  const int* order;
  /// By slot.
  PatternRef blocks;
  /// The slot of each row.
  const int* slots;

  SPARSA_INLINE Index begin(Index row) const { return blocks.begin(slots[row]); }
  SPARSA_INLINE Index end(Index row) const { return blocks.end(slots[row]); }
  SPARSA_INLINE Index find(Index row, int column) const { return blocks.find(slots[row], column); }
};

/// Fills a triangle's `columns` and `slots`, from the whole pattern.
struct LayOutNodeTriangle {
  PatternRef f;
  bool lower;
  const int* order;
  const Index* offsets;
  int* columns;
  int* slots;

  SPARSA_INLINE void operator()(Index slot) const {
    const int row = order[slot];
    const Index count = offsets[slot + 1] - offsets[slot];
    const Index from = lower ? f.begin(row) : f.end(row) - count;
    for (Index k = 0; k < count; ++k) columns[offsets[slot] + k] = f.columns[from + k];
    slots[row] = static_cast<int>(slot);
  }
};

/// Lets the lanes of a cell read what the others have written.
SPARSA_INLINE void sync_lanes([[maybe_unused]] Cell at) {
#ifdef SPARSA_GPU
  sync_warp(at.mask);
#endif
}

/// Work on the lower triangle's levels: one row of blocks, less its multiples of the rows of U
/// above it, and then divided by its diagonal block. A lane takes one of the node's rows.
template <class T>
struct EliminateNodes {
  /// The matrix, and what is known of its rows, in their own order.
  CsrRef<T> a;
  const double* beside;
  const T* units;
  NodeRuns nodes;
  /// As in a FactorLayout.
  const Index* old_nodes;
  const int* places;
  NodeTriangle lower;
  NodeTriangle upper;
  /// As in EliminateIncomplete.
  double shift;
  bool last_resort;
  T* l;
  T* u;
  /// D^-1.
  T* inverses;
  unsigned* failed;

  SPARSA_INLINE void operator()(Cell at) const {
    const int n = nodes.size;
    const int i = lower.order[at.row];
    for (int r = at.lane; r < n; r += at.lanes) {
      load_row(i, r);
      reduce_row(i, r);
    }
    sync_lanes(at);
    T* inverse = block(inverses, i);
    if (at.lane == 0 && !invert_block(inverse, n)) {
      for (int k = 0; k < n * n; ++k) inverse[k] = T{};
      atomic_or(failed, 1);
    }
    sync_lanes(at);
    for (int c = at.lane; c < n; c += at.lanes) {
      for (Index p = lower.begin(i); p < lower.end(i); ++p) divide_column(inverse, block(l, p) + c);
      for (Index p = upper.begin(i); p < upper.end(i); ++p) divide_column(inverse, block(u, p) + c);
    }
  }

 private:
  SPARSA_INLINE T* block(T* values, Index position) const {
    return values + position * nodes.size * nodes.size;
  }

  /// Row r of the block (i, j), or null if the pattern lacks it.
  SPARSA_INLINE T* row_in(int i, int j, int r) const {
    const Index p = j == i ? i : j < i ? lower.find(i, j) : upper.find(i, j);
    return p < 0 ? nullptr : block(j == i ? inverses : j < i ? l : u, p) + r * nodes.size;
  }

  SPARSA_INLINE void load_row(int i, int r) const {
    const int n = nodes.size;
    T* centre = block(inverses, i) + r * n;
    for (int c = 0; c < n; ++c) centre[c] = T{};
    for (Index p = lower.begin(i); p < lower.end(i); ++p) {
      for (int c = 0; c < n; ++c) block(l, p)[r * n + c] = T{};
    }
    for (Index p = upper.begin(i); p < upper.end(i); ++p) {
      for (int c = 0; c < n; ++c) block(u, p)[r * n + c] = T{};
    }
    const Index row = nodes.row_of(old_nodes != nullptr ? old_nodes[i] : i, r);
    for (Index p = nodes.has(row) ? a.begin(row) : 0; nodes.has(row) && p < a.end(row);) {
      const int node = nodes.node_of(a.columns[p]);
      T* to = row_in(i, places != nullptr ? places[node] : node, r);
      for (; p < a.end(row) && a.columns[p] < nodes.end(node); ++p) {
        to[a.columns[p] - nodes.row_of(node, 0)] = a.values[p];
      }
    }
    if (nodes.has(row) && beside[row] > 0) {
      const Wide<T> unit = widen(units[row]);
      centre[r] +=
          convert<T>(last_resort ? 2 * beside[row] * (1 / magnitude(unit) * unit) : shift * unit);
    } else if (centre[r] == T{}) {
      centre[r] = convert<T>(1.0);
    }
  }

  /// A_ij -= A_ik U_kj, for each k in turn. It walks through the shorter of the rows i and k.
  SPARSA_INLINE void reduce_row(int i, int r) const {
    for (Index p = lower.begin(i); p < lower.end(i); ++p) {
      const int k = lower.blocks.columns[p];
      const T* ik = block(l, p) + r * nodes.size;
      const Index left = lower.end(i) - p - 1;
      const Index own = left + 1 + upper.end(i) - upper.begin(i);
      const bool walks_k = upper.end(k) - upper.begin(k) <= own;
      const Index steps = walks_k ? upper.end(k) - upper.begin(k) : own;
      for (Index step = 0; step < steps; ++step) {
        const int j = walks_k        ? upper.blocks.columns[upper.begin(k) + step]
                      : step < left  ? lower.blocks.columns[p + 1 + step]
                      : step == left ? i
                                     : upper.blocks.columns[upper.begin(i) + step - left - 1];
        const Index q = walks_k ? upper.begin(k) + step : upper.find(k, j);
        T* ij = q < 0 ? nullptr : row_in(i, j, r);
        if (ij != nullptr) subtract_product(ij, ik, block(u, q));
      }
    }
  }

  SPARSA_INLINE void subtract_product(T* row, const T* factors, const T* from) const {
    const int n = nodes.size;
    for (int c = 0; c < n; ++c) {
      T sum{};
      for (int m = 0; m < n; ++m) sum += factors[m] * from[m * n + c];
      row[c] = difference_or_zero(row[c], sum);
    }
  }

  SPARSA_INLINE void divide_column(const T* inverse, T* column) const {
    const int n = nodes.size;
    T old[largest_node];
    for (int m = 0; m < n; ++m) old[m] = column[m * n];
    for (int r = 0; r < n; ++r) {
      T sum{};
      for (int m = 0; m < n; ++m) sum += inverse[r * n + m] * old[m];
      if (!is_finite(sum)) {
        sum = T{};
        atomic_or(failed, 1);
      }
      column[r * n] = sum;
    }
  }
};

/// One triangle of the adjoint, from the other of the factors. A map over its rows.
template <class T>
struct MirrorNodeTriangle {
  NodeTriangle to;
  NodeTriangle from;
  int size;
  const T* given;
  T* mirrored;

  SPARSA_INLINE void operator()(Index i) const {
    for (Index p = to.begin(i); p < to.end(i); ++p) {
      const T* source = given + from.find(to.blocks.columns[p], static_cast<int>(i)) * size * size;
      for (int k = 0; k < size * size; ++k) {
        mirrored[p * size * size + k] = conjugate(source[k % size * size + k / size]);
      }
    }
  }
};

/// Work on levels: x_i -= sum_j T_ij x_j. A lane takes one of the node's rows.
template <class T>
struct SubstituteNodes {
  NodeTriangle triangle;
  int size;
  const T* values;
  T* x;

  SPARSA_INLINE void operator()(Cell at) const {
    // Loops of a known length are unrolled.
    if (size == 2) return run(at, 2);
    if (size == 3) return run(at, 3);
    run(at, size);
  }

 private:
  SPARSA_INLINE void run(Cell at, int n) const {
    const Index i = triangle.order[at.row];
    const Index begin = triangle.blocks.begin(at.row);
    const Index end = triangle.blocks.end(at.row);
    for (int r = at.lane; r < n; r += at.lanes) {
      T sum{};
      SPARSA_UNROLL_BY(2)
      for (Index p = begin; p < end; ++p) {
        const T* known = x + Index{triangle.blocks.columns[p]} * n * at.columns + at.column;
        const T* row = values + (p * n + r) * n;
        for (int c = 0; c < n; ++c) sum += row[c] * known[c * at.columns];
      }
      x[(i * n + r) * at.columns + at.column] -= sum;
    }
  }
};

/// Takes a block of vectors to the factors' order, times D^-1 if there are `inverses`. A sweep over
/// the rows of whole nodes.
template <class T>
struct EnterNodeOrder {
  NodeRuns nodes;
  const Index* old_nodes;
  const T* inverses;
  const T* from;
  T* to;

  SPARSA_INLINE void operator()(Cell at) const {
    const Index i = static_cast<unsigned>(at.row) / static_cast<unsigned>(nodes.size);
    const Index first = nodes.row_of(old_nodes != nullptr ? old_nodes[i] : i, 0);
    T sum{};
    for (int c = 0; c < nodes.size; ++c) {
      if (!nodes.has(first + c)) continue;
      const T given = from[(first + c) * at.columns + at.column];
      if (inverses != nullptr) {
        sum += inverses[at.row * nodes.size + c] * given;
      } else if (i * nodes.size + c == at.row) {
        sum = given;
      }
    }
    to[at.index()] = sum;
  }
};

/// Takes it back, times D^-H if there are `inverses`. A sweep over the matrix's rows.
template <class T>
struct LeaveNodeOrder {
  NodeRuns nodes;
  const int* places;
  const T* inverses;
  const T* from;
  T* to;

  SPARSA_INLINE void operator()(Cell at) const {
    const int node = nodes.node_of(static_cast<int>(at.row));
    const Index r = at.row - nodes.row_of(node, 0);
    const Index first = Index{places != nullptr ? places[node] : node} * nodes.size;
    if (inverses == nullptr) {
      to[at.index()] = from[(first + r) * at.columns + at.column];
      return;
    }
    T sum{};
    for (Index c = first; c < first + nodes.size; ++c) {
      sum += conjugate(inverses[c * nodes.size + r]) * from[c * at.columns + at.column];
    }
    to[at.index()] = sum;
  }
};

}  // namespace sparsa::kernels
