// Kernels that renumber columns by how often they occur. In a power-law graph a few thousand
// columns take half of all reads, and side by side they fit in a multiprocessor's cache.
#pragma once

#include "device/kernels/kernel.hpp"

namespace sparsa::kernels {

struct CountColumns {
  const int* columns;
  int* counts;
  SPARSA_INLINE void operator()(Index p) const { atomic_add(counts + columns[p], 1); }
};

/// Turns counts into keys that sort the most frequent first, and the unused last.
struct PopularityKeys {
  static constexpr int levels = 4096;
  enum { used_columns, popular_entries };
  using Totals = TotalsOf<2>;
  double popular;
  int* counts;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const int count = counts[at.row];
    if (count > 0) totals.add(used_columns, 1);
    if (count >= popular) totals.add(popular_entries, count);
    counts[at.row] = levels - 1 - smaller(count, levels - 1);
  }
};

struct InvertOrder {
  const int* order;
  int* ranks;
  SPARSA_INLINE void operator()(Index i) const { ranks[order[i]] = static_cast<int>(i); }
};

struct RenumberColumns {
  const int* columns;
  const int* ranks;
  int* renumbered;
  SPARSA_INLINE void operator()(Index p) const { renumbered[p] = ranks[columns[p]]; }
};

template <class T>
struct GatherRows {
  const int* order;
  const T* from;
  T* to;
  SPARSA_INLINE void operator()(Cell at) const {
    to[at.index()] = from[Index{order[at.row]} * at.columns + at.column];
  }
};

}  // namespace sparsa::kernels
