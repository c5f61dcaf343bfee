// C = alpha A + beta B. An entry's place in C is the number of A's entries before it plus the
// number of those that only B has, so each entry finds its own, whatever the length of its row.
#pragma once

#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

/// Where 32 consecutive entries of C come from.
struct alignas(8) SumGroup {
  static constexpr int size = 32;
  /// The entries of A and of B that come before the group.
  Index a_before;
  Index b_before;
  /// A bit for each entry that A has, and that B has.
  unsigned in_a;
  unsigned in_b;
};

/// 1 for each entry of B that A lacks.
struct MarkOnlyInB {
  PatternRef a;
  const int* b_columns;
  Index* marks;
  SPARSA_INLINE void operator()(Index row, Index q) const {
    marks[q] = a.find(row, b_columns[q]) < 0;
  }
};

struct UnionOffsets {
  const Index* a_offsets;
  const Index* b_offsets;
  const Index* only_b_before;
  Index* offsets;
  SPARSA_INLINE void operator()(Index row) const {
    offsets[row] = a_offsets[row] + only_b_before[b_offsets[row]];
  }
};

/// Puts in C each entry of A or, if `from_b`, each that only B has.
struct PlaceInUnion {
  static constexpr unsigned char in_a = 1;
  static constexpr unsigned char in_b = 2;
  PatternRef a;
  PatternRef b;
  const Index* only_b_before;
  bool from_b;
  /// Null if C has the pattern of an operand.
  int* columns;
  unsigned char* owners;
  SumGroup* groups;

  SPARSA_INLINE void operator()(Index row, Index entry) const {
    if (!from_b) {
      const int column = a.columns[entry];
      const Index q = lower_bound(b.columns, b.begin(row), b.end(row), column);
      const bool shared = q < b.end(row) && b.columns[q] == column;
      place(entry, q, column, shared ? in_a | in_b : in_a);
    } else if (only_b_before[entry + 1] != only_b_before[entry]) {
      const int column = b.columns[entry];
      place(lower_bound(a.columns, a.begin(row), a.end(row), column), entry, column, in_b);
    }
  }

 private:
  SPARSA_INLINE void place(Index p, Index q, int column, int owner) const {
    const Index position = p + only_b_before[q];
    if (columns != nullptr) columns[position] = column;
    owners[position] = static_cast<unsigned char>(owner);
    if (position % SumGroup::size != 0) return;
    groups[position / SumGroup::size].a_before = p;
    groups[position / SumGroup::size].b_before = q;
  }
};

/// Turns a byte for each entry into each group's bits.
struct PackOwners {
  const unsigned char* owners;
  Index entries;
  SumGroup* groups;

  SPARSA_INLINE void operator()(Index group) const {
    const Index first = group * SumGroup::size;
    const auto count = static_cast<int>(smaller(entries - first, Index{SumGroup::size}));
    unsigned in_a = 0;
    unsigned in_b = 0;
    for (int k = 0; k < count; ++k) {
      const unsigned owner = owners[first + k];
      in_a |= (owner & 1U) << k;
      in_b |= (owner >> 1) << k;
    }
    groups[group].in_a = in_a;
    groups[group].in_b = in_b;
  }
};

/// factor x. A real factor scales the parts apart, so that 1 leaves an infinite x as it is.
template <class T>
SPARSA_INLINE T scaled_by(T factor, T x) {
  if constexpr (complex_type<T>) {
    if (factor.im == 0) return factor.re * x;
  }
  return factor * x;
}

template <class T>
struct SumValues {
  /// Null if the operands have one pattern.
  const SumGroup* groups;
  Wide<T> alpha;
  Wide<T> beta;
  const T* a;
  const T* b;
  T* c;

  SPARSA_INLINE void operator()(Index i) const {
    Index p = i;
    Index q = i;
    if (groups != nullptr) {
      const SumGroup group = groups[i / SumGroup::size];
      const unsigned bit = 1U << i % SumGroup::size;
      p = (group.in_a & bit) != 0 ? group.a_before + count_bits(group.in_a & (bit - 1)) : -1;
      q = (group.in_b & bit) != 0 ? group.b_before + count_bits(group.in_b & (bit - 1)) : -1;
    }
    const Wide<T> from_a = p < 0 ? Wide<T>{} : scaled_by(alpha, widen(a[p]));
    const Wide<T> from_b = q < 0 ? Wide<T>{} : scaled_by(beta, widen(b[q]));
    c[i] = convert<T>(from_a + from_b);
  }
};

}  // namespace sparsa::kernels
