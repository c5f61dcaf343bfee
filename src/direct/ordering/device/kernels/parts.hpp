// The graph of all the parts that one level of dissection cuts, and its coarser forms.
#pragma once

#include "device/kernels/hash.hpp"
#include "device/kernels/kernel.hpp"

namespace sparsa::kernels::nested {

struct Span {
  int begin;
  int end;

  SPARSA_INLINE int size() const { return end - begin; }
};

/// No edge joins two parts, and each part's vertices are consecutive. A list of neighbours is in
/// an order that may vary from run to run, and may hold its own vertex, which means nothing.
struct PartsRef {
  int size;
  int parts;
  Span* lists;
  int* neighbours;
  /// Null where all are 1.
  int* edge_weights;
  int* weights;
  int* part;
  const int* part_weights;

  SPARSA_INLINE int edge_weight(int edge) const {
    return edge_weights != nullptr ? edge_weights[edge] : 1;
  }
  SPARSA_INLINE Span vertices_of(int which) const {
    return {lower_bound(part, 0, size, which), lower_bound(part, 0, size, which + 1)};
  }
};

/// Sides 0 and 1 of a cut have no edge between them.
inline constexpr int separator = 2;

/// Two counts that one scan sums.
SPARSA_INLINE Index pack_counts(int low, int high) { return Index{high} << 32 | low; }
SPARSA_INLINE int low_count(Index both) { return static_cast<int>(both & largest_int); }
SPARSA_INLINE int high_count(Index both) { return static_cast<int>(both >> 32); }

/// They are in the same order as the numbers, if those are positive.
SPARSA_INLINE int bits_of(float number) {
#ifdef __CUDACC__
  return __float_as_int(number);
#else
  return __builtin_bit_cast(int, number);
#endif
}

}  // namespace sparsa::kernels::nested
