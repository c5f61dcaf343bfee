// New values for LU factors whose pattern and pivots are fixed, by Crout's order of work.
#pragma once

#include "precond/incomplete/kernels/scalar.hpp"

namespace sparsa::kernels {

template <class T>
SPARSA_INLINE bool has_vanished(T pivot, T given) {
  return reciprocal_or_zero(pivot) == T{} ||
         largest_part(pivot) < least_pivot_share<T> * largest_part(given);
}

/// Work on levels of entries: f_ij = a_ij - sum_m f_im f_mj / f_mm, for m under both i and j. The
/// multipliers are not yet divided by their pivots, so the entries of one step need not wait for
/// it.
template <class T>
struct RefactorEntries {
  CsrRef<T> a;
  /// A's row and column at each step.
  const int* old_rows;
  const int* old_columns;
  PatternRef f;
  /// f by columns, with the place of each entry in f.
  PatternRef by_columns;
  const Index* places;
  /// The entry in each slot, and the row of each entry.
  const int* order;
  const int* rows;
  T* factors;
  T* inverses;
  unsigned* failed;

  SPARSA_INLINE void operator()(Cell at) const {
    const int entry = order[at.row];
    const int i = rows[entry];
    const int j = f.columns[entry];
    const int step = smaller(i, j);
    const Index row_end = j <= i ? entry : lower_bound(f.columns, f.begin(i), Index{entry}, step);
    const Index column_end =
        lower_bound(by_columns.columns, by_columns.begin(j), by_columns.end(j), step);
    // It walks through the shorter of the row and the column, and searches in the longer.
    const bool by_row = row_end - f.begin(i) <= column_end - by_columns.begin(j);
    const int* walked = by_row ? f.columns : by_columns.columns;
    const int* searched = by_row ? by_columns.columns : f.columns;
    const Index walk_end = by_row ? row_end : column_end;
    const Index search_end = by_row ? column_end : row_end;
    Index q = by_row ? by_columns.begin(j) : f.begin(i);
    T sum{};
    for (Index p = (by_row ? f.begin(i) : by_columns.begin(j)) + at.lane; p < walk_end;
         p += at.lanes) {
      const int m = walked[p];
      q = gallop_to(searched, m, q, search_end);
      if (q == search_end) break;
      if (searched[q] != m) continue;
      sum += factors[by_row ? p : q] * inverses[m] * factors[places[by_row ? q : p]];
    }
    sum = at.sum(sum);
    if (at.lane != 0) return;
    const T given = a.entry(old_rows[i], old_columns[j]);
    const T value = factors[entry] = given - sum;
    if (i == j) inverses[i] = reciprocal_or_zero(value);
    if ((i == j && has_vanished(value, given)) || !is_finite(value)) atomic_or(failed, 1);
  }
};

/// A map over the entries.
template <class T>
struct DivideMultipliers {
  const int* rows;
  const int* columns;
  const T* inverses;
  T* factors;

  SPARSA_INLINE void operator()(Index p) const {
    if (columns[p] < rows[p]) factors[p] = factors[p] * inverses[columns[p]];
  }
};

}  // namespace sparsa::kernels
