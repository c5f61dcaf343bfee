// Parts of a sparse matrix. These kernels find each result entry's column, and its source in A.
#pragma once

#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

/// Where each row of a block starts in A, and its length.
struct MeasureBlockRows {
  PatternRef a;
  Index first_row;
  int begin_column;
  int end_column;
  Index* starts;
  Index* lengths;

  SPARSA_INLINE void operator()(Index i) const {
    const Index end = a.end(first_row + i);
    const Index start = lower_bound(a.columns, a.begin(first_row + i), end, begin_column);
    starts[i] = start;
    lengths[i] = lower_bound(a.columns, start, end, end_column) - start;
  }
};

struct ListBlockEntries {
  const int* a_columns;
  int begin_column;
  const Index* starts;
  const Index* offsets;
  int* columns;
  Index* sources;

  SPARSA_INLINE void operator()(Index i, Index entry) const {
    const Index p = starts[i] + (entry - offsets[i]);
    columns[entry] = a_columns[p] - begin_column;
    sources[entry] = p;
  }
};

/// The list of chosen columns, sorted.
struct ChosenColumns {
  const int* sorted;
  /// Where each stood in the list, which is its column in the result.
  const Index* places;
  Index count;
  /// `first` for every column, or null if a table is not worth its making.
  const Index* table;

  /// Where `column` is, or would be, in `sorted`.
  SPARSA_INLINE Index first(int column) const {
    return table != nullptr ? table[column] : lower_bound(sorted, Index{0}, count, column);
  }
  SPARSA_INLINE Index copies(int column) const { return first(column + 1) - first(column); }
};

/// The entries of A that are looked at: those of the chosen rows, one row after another, or all.
struct VisitedRows {
  PatternRef a;
  const int* chosen;
  /// Where each chosen row starts among the visited entries; null if all of A is visited.
  const Index* offsets;

  SPARSA_INLINE Index begin(Index i) const {
    return offsets != nullptr ? offsets[i] : a.begin(chosen[i]);
  }
  SPARSA_INLINE Index end(Index i) const { return begin(i) + a.length(chosen[i]); }
  /// The position in A of a visited entry of chosen row i.
  SPARSA_INLINE Index source(Index i, Index visit) const {
    return offsets != nullptr ? a.begin(chosen[i]) + (visit - offsets[i]) : visit;
  }
};

struct ChosenRowLengths {
  PatternRef a;
  const int* chosen;
  Index* lengths;
  SPARSA_INLINE void operator()(Index i) const { lengths[i] = a.length(chosen[i]); }
};

/// How often each visited entry appears in a row of the result.
struct CountEntryCopies {
  VisitedRows rows;
  ChosenColumns columns;
  Index* copies;
  SPARSA_INLINE void operator()(Index i, Index visit) const {
    copies[visit] = columns.copies(rows.a.columns[rows.source(i, visit)]);
  }
};

struct MeasureChosenRows {
  VisitedRows rows;
  const Index* copies_before;
  Index* lengths;
  SPARSA_INLINE void operator()(Index i) const {
    lengths[i] = copies_before[rows.end(i)] - copies_before[rows.begin(i)];
  }
};

/// Within a row the entries come in the order of A's columns.
struct ListChosenEntries {
  VisitedRows rows;
  ChosenColumns chosen;
  const Index* copies_before;
  const Index* offsets;
  int* columns;
  Index* sources;

  SPARSA_INLINE void operator()(Index i, Index entry) const {
    const Index copy = copies_before[rows.begin(i)] + (entry - offsets[i]);
    const Index visit = lower_bound(copies_before + 1, rows.begin(i), rows.end(i), copy + 1);
    const Index p = rows.source(i, visit);
    const Index listed = chosen.first(rows.a.columns[p]) + (copy - copies_before[visit]);
    columns[entry] = static_cast<int>(chosen.places[listed]);
    sources[entry] = p;
  }
};

/// Sorts short rows of distinct columns: each entry counts those that belong before it.
struct RankWithinRow {
  PatternRef unsorted;
  const Index* unsorted_sources;
  int* columns;
  Index* sources;

  SPARSA_INLINE void operator()(Index row, Index entry) const {
    const int* others = unsorted.columns + unsorted.begin(row);
    const int column = unsorted.columns[entry];
    int rank = 0;
    for (int k = 0, length = unsorted.length(row); k < length; ++k) rank += others[k] < column;
    columns[unsorted.begin(row) + rank] = column;
    sources[unsorted.begin(row) + rank] = unsorted_sources[entry];
  }
};

/// Flags the first element of a sorted list that equals the next.
struct FindRepeatedIndex {
  using Totals = TotalsOf<0, 1>;
  const int* sorted;
  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    if (sorted[at.row] == sorted[at.row + 1]) totals.flag(0, at.row);
  }
};

}  // namespace sparsa::kernels
