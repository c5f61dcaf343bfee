// Finding nodes of several unknowns, and the elliptic one among those.
#pragma once

#include "precond/incomplete/kernels/invert.hpp"

namespace sparsa::kernels {

/// The whole nodes among a rank's unknowns. A node's unknowns are consecutive, from `first` on; or
/// they are numbered field by field, `nodes` apart.
struct NodeFields {
  int size;
  int nodes;
  int first;
  bool by_field;

  SPARSA_INLINE int unknown(int node, int field) const {
    return by_field ? field * nodes + node : first + node * size + field;
  }
  /// -1 for an unknown that is in none.
  SPARSA_INLINE int node_of(int index) const {
    if (index < first || index - first >= nodes * size) return -1;
    return by_field ? index % nodes : (index - first) / size;
  }
  SPARSA_INLINE int field_of(int index) const {
    return by_field ? index / nodes : (index - first) % size;
  }
  SPARSA_INLINE int sampled(Index sample) const {
    return static_cast<int>(scramble(sample, 5) % static_cast<unsigned>(nodes));
  }
};

/// A sample leaves out a node with a longer row, such as a well's.
inline constexpr int longest_sampled_row = 1024;

/// Counts over sampled nodes that reach others.
struct NodeFit {
  int coupled;
  /// Its unknowns are coupled to each other, and its longest row reaches all nodes that any does.
  int fitting;
};

/// A map over `samples` nodes for each guess.
struct TryNodeFields {
  static constexpr int samples = 48;
  PatternRef a;
  const NodeFields* guesses;
  NodeFit* fits;

  SPARSA_INLINE void operator()(Index index) const {
    const NodeFields guess = guesses[index / samples];
    if (guess.nodes == 0) return;
    const int node = guess.sampled(index % samples);
    int lead = guess.unknown(node, 0);
    for (int field = 1; field < guess.size; ++field) {
      if (a.length(guess.unknown(node, field)) > a.length(lead)) lead = guess.unknown(node, field);
    }
    if (a.length(lead) < 2 || a.length(lead) > longest_sampled_row) return;
    atomic_add(&fits[index / samples].coupled, 1);
    if (holds_together(guess, node, lead)) atomic_add(&fits[index / samples].fitting, 1);
  }

 private:
  SPARSA_INLINE bool holds_together(NodeFields guess, int node, int lead) const {
    int inside = 0;
    for (int field = 0; field < guess.size; ++field) {
      const int row = guess.unknown(node, field);
      for (Index p = a.begin(row); p < a.end(row); ++p) {
        const int other = guess.node_of(a.columns[p]);
        if (other == node && a.columns[p] != row) ++inside;
        if (other >= 0 && other != node && row != lead && !reaches(guess, lead, other))
          return false;
      }
    }
    return inside >= guess.size - 1;
  }

  SPARSA_INLINE bool reaches(NodeFields guess, int row, int node) const {
    for (int field = 0; field < guess.size; ++field) {
      if (a.find(row, guess.unknown(node, field)) >= 0) return true;
    }
    return false;
  }
};

/// The inverse of each node's diagonal block, by rows; zero if there is none. An unknown whose row
/// has only zeros there is taken as fixed.
template <class T>
struct InvertNodeDiagonals {
  CsrRef<T> a;
  NodeFields layout;
  T* inverses;

  SPARSA_INLINE void operator()(Index index) const {
    const auto node = static_cast<int>(index);
    const int n = layout.size;
    T* m = inverses + index * n * n;
    for (int r = 0; r < n; ++r) {
      bool empty = true;
      for (int c = 0; c < n; ++c) {
        m[r * n + c] = a.entry(layout.unknown(node, r), layout.unknown(node, c));
        empty = empty && m[r * n + c] == T{};
      }
      if (empty) m[r * n + r] = convert<T>(1.0);
    }
    if (invert_block(m, n)) return;
    for (int k = 0; k < n * n; ++k) m[k] = T{};
  }
};

/// With G = D^-1 A, the sum over a node's neighbours of |g_ij g_ji|^1/2, within one field. No units
/// change it. It is near 1 for diffusion, and 0 for an unknown that is advected or local. A map
/// over the fields of sampled nodes, which adds in units of 1 / `whole`.
template <class T>
struct MeasureEllipticity {
  static constexpr int whole = 1 << 16;
  CsrRef<T> a;
  NodeFields layout;
  const T* inverses;
  /// For each field; and then the nodes that reach others.
  int* sums;

  SPARSA_INLINE void operator()(Index index) const {
    const int i = layout.sampled(index / layout.size);
    const auto field = static_cast<int>(index % layout.size);
    for (int r = 0; r < layout.size; ++r) {
      if (a.length(layout.unknown(i, r)) > longest_sampled_row) return;
    }
    double sum = 0;
    int seen = 0;
    int unseen = 0;
    for (int r = 0; r < layout.size; ++r) {
      const int row = layout.unknown(i, r);
      for (Index p = a.begin(row); p < a.end(row); ++p) {
        const int column = a.columns[p];
        const int j = layout.node_of(column);
        if (j == i || a.values[p] == T{}) continue;
        ++(j < 0 ? unseen : seen);
        if (j < 0 || layout.field_of(column) != field || is_repeated(i, r, column)) continue;
        sum += ::sqrt(coupling(i, j, field)) * ::sqrt(coupling(j, i, field));
      }
    }
    if (seen == 0) return;
    // Neighbours on other ranks are taken to be like these.
    sum *= 1 + static_cast<double>(unseen) / seen;
    atomic_add(sums + field, sum < 1 ? static_cast<int>(whole * sum) : whole);
    if (field == 0) atomic_add(sums + layout.size, whole);
  }

 private:
  SPARSA_INLINE bool is_repeated(int node, int rows, int column) const {
    for (int r = 0; r < rows; ++r) {
      if (!(a.entry(layout.unknown(node, r), column) == T{})) return true;
    }
    return false;
  }

  SPARSA_INLINE double coupling(int i, int j, int field) const {
    const T* weights = inverses + (Index{i} * layout.size + field) * layout.size;
    Wide<T> sum{};
    for (int r = 0; r < layout.size; ++r) {
      sum += widen(weights[r]) * widen(a.entry(layout.unknown(i, r), layout.unknown(j, field)));
    }
    return magnitude(sum);
  }
};

/// The pattern with a row for each node and its unknowns as columns. A map over the unknowns + 1.
struct ListNodeUnknowns {
  Index unknowns;
  int size;
  int chosen;
  Index* offsets;
  int* columns;
  /// 1 for the chosen field, and else 0.
  int* labels;

  SPARSA_INLINE void operator()(Index i) const {
    if (i % size == 0) offsets[i / size] = i;
    if (i == unknowns) return;
    columns[i] = static_cast<int>(i);
    labels[i] = i % size == chosen ? 1 : 0;
  }
};

/// That row of each node's inverse. A map over the unknowns.
template <class T>
struct PickInverseRows {
  int size;
  int chosen;
  const T* inverses;
  T* rows;

  SPARSA_INLINE void operator()(Index i) const {
    rows[i] = inverses[(i - i % size + chosen) * size + i % size];
  }
};

/// Adds a block with a row for each node to one field of a block with a row for each unknown.
template <class T>
struct AddToField {
  int size;
  int field;
  const T* part;
  T* all;

  SPARSA_INLINE void operator()(Cell at) const {
    all[(at.row * size + field) * at.columns + at.column] += part[at.index()];
  }
};

}  // namespace sparsa::kernels
