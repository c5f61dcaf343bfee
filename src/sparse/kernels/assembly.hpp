// Kernels that validate foreign index arrays and bring entries into CSR order.
#pragma once

#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

/// A caller's int32 or int64 array, counting from `base`.
struct ForeignIndices {
  const void* data;
  Index stride;
  bool wide;
  int base;

  SPARSA_INLINE Index given(Index i) const {
    return wide ? static_cast<const Index*>(data)[i * stride]
                : static_cast<const int*>(data)[i * stride];
  }
};

/// Narrows indices, and flags the first outside [0, limit).
struct ImportIndices {
  using Totals = TotalsOf<0, 1>;
  ForeignIndices from;
  Index limit;
  int* to;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index index = from.given(at.row);
    const bool valid = index >= from.base && index < limit + from.base;
    if (!valid) totals.flag(0, at.row);
    to[at.row] = valid ? static_cast<int>(index - from.base) : 0;
  }
};

/// Widens rows + 1 offsets, and flags the first that breaks the rise from 0 to `entries`.
struct ImportOffsets {
  using Totals = TotalsOf<0, 1>;
  ForeignIndices from;
  Index rows;
  Index entries;
  Index* to;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index offset = from.given(at.row);
    const bool rises = at.row == 0 ? offset == from.base : offset >= from.given(at.row - 1);
    const bool valid = rises && (at.row < rows || offset == entries + from.base);
    if (!valid) totals.flag(0, at.row);
    to[at.row] = larger(offset, Index{0}) - from.base;
  }
};

struct MeasureRows {
  enum { longest, entries };
  using Totals = TotalsOf<0, 2>;
  const Index* offsets;
  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    totals.raise(longest, static_cast<double>(offsets[at.row + 1] - offsets[at.row]));
    totals.raise(entries, static_cast<double>(offsets[at.row + 1]));
  }
};

/// Flags a row whose columns do not rise strictly.
struct FindUnsortedRow {
  using Totals = TotalsOf<0, 1>;
  PatternRef a;
  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    for (Index p = a.begin(at.row) + 1 + at.lane; p < a.end(at.row); p += at.lanes) {
      if (a.columns[p] <= a.columns[p - 1]) totals.flag(0, at.row);
    }
  }
};

/// The row of each entry.
struct ExpandRows {
  const Index* offsets;
  int* rows;
  SPARSA_INLINE void operator()(Cell at) const {
    for (Index p = offsets[at.row] + at.lane; p < offsets[at.row + 1]; p += at.lanes) {
      rows[p] = static_cast<int>(at.row);
    }
  }
};

/// Counts how neighbouring triplets depart from CSR order.
struct CountDisorder {
  enum { falling_rows, falling_columns, duplicates };
  using Totals = TotalsOf<3>;
  const int* rows;
  const int* columns;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index i = at.row;
    if (i == 0 || rows[i] > rows[i - 1]) return;
    if (rows[i] < rows[i - 1]) {
      totals.add(falling_rows, 1);
    } else if (columns[i] < columns[i - 1]) {
      totals.add(falling_columns, 1);
    } else if (columns[i] == columns[i - 1]) {
      totals.add(duplicates, 1);
    }
  }
};

/// 1 for each sorted triplet that is the first at its place.
struct MarkDistinct {
  const int* rows;
  const int* columns;
  Index* marks;
  SPARSA_INLINE void operator()(Index i) const {
    marks[i] = i == 0 || rows[i] != rows[i - 1] || columns[i] != columns[i - 1];
  }
};

/// Given the scan of marks over `count` items, lists the marked ones and then `count`.
struct ListMarked {
  const Index* ranks;
  Index count;
  Index* list;
  SPARSA_INLINE void operator()(Index i) const {
    if (i == count || ranks[i + 1] != ranks[i]) list[ranks[i]] = i;
  }
};

struct OffsetsOfSortedRows {
  const int* rows;
  Index count;
  Index* offsets;
  SPARSA_INLINE void operator()(Index row) const {
    offsets[row] = lower_bound(rows, Index{0}, count, static_cast<int>(row));
  }
};

/// values[p] = the sum of given[order[k]] for k in [starts[p], starts[p + 1])
template <class T>
struct SumDuplicates {
  const T* given;
  const Index* order;
  const Index* starts;
  T* values;

  SPARSA_INLINE void operator()(Index p) const {
    Wide<T> sum = widen(given[order[starts[p]]]);
    for (Index k = starts[p] + 1; k < starts[p + 1]; ++k) sum += widen(given[order[k]]);
    values[p] = convert<T>(sum);
  }
};

/// 1 for each element that is not zero.
template <class T>
struct MarkNonzero {
  const T* dense;
  Index* marks;
  SPARSA_INLINE void operator()(Index i) const { marks[i] = !(dense[i] == T{}); }
};

/// Positions in a row-major array, as rows and columns.
struct SplitPositions {
  const Index* positions;
  Index cols;
  int* rows;
  int* columns;
  SPARSA_INLINE void operator()(Index i) const {
    rows[i] = static_cast<int>(positions[i] / cols);
    columns[i] = static_cast<int>(positions[i] % cols);
  }
};

template <class T>
struct ScatterToDense {
  CsrRef<T> a;
  T* dense;
  Index row_stride;
  Index col_stride;
  SPARSA_INLINE void operator()(Cell at) const {
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      dense[at.row * row_stride + a.columns[p] * col_stride] = a.values[p];
    }
  }
};

/// Offsets from a panel's first entry, in the 32 bits that cuSPARSE takes.
struct NarrowOffsets {
  const Index* offsets;
  int* narrow;
  SPARSA_INLINE void operator()(Index i) const {
    narrow[i] = static_cast<int>(offsets[i] - offsets[0]);
  }
};

}  // namespace sparsa::kernels
