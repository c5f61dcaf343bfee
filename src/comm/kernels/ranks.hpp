// Kernels on one rank's rows of a matrix, whose columns are its own and then its ghosts.
#pragma once

#include "device/kernels/lower_to.hpp"
#include "sparse/kernels/assembly.hpp"
#include "sparse/kernels/blocks.hpp"

namespace sparsa::kernels {

/// Copies the listed rows of a block whose rows are `words` long.
template <class Word>
struct PickRows {
  const int* rows;
  int words;
  const Word* from;
  Word* to;

  SPARSA_INLINE void operator()(Cell at) const {
    const Word* source = from + Index{rows[at.row]} * words;
    for (int k = at.lane; k < words; k += at.lanes) to[at.row * words + k] = source[k];
  }
};

/// Adds what other ranks counted for their ghosts.
struct AddCounts {
  const int* rows;
  int each;
  const int* counts;
  int* totals;
  SPARSA_INLINE void operator()(Index i) const {
    atomic_add(totals + Index{rows[i / each]} * each + i % each, counts[i]);
  }
};

struct LowerNumbers {
  const int* rows;
  const int* theirs;
  int* numbers;
  SPARSA_INLINE void operator()(Index i) const { lower_to(numbers + rows[i], theirs[i]); }
};

/// Fills each row of a matrix of blocks from a row of another. `width` counts words.
template <class Word>
struct PickBlocks {
  const Index* from_offsets;
  const Index* to_offsets;
  /// Each may be null. A row's source; the slot there at which it starts, and the one at which it
  /// wraps around, after which the blocks keep their slots; or else each block's slot there.
  const int* rows;
  const int* shifts;
  const int* wraps;
  const int* slots;
  int height;
  int width;
  const Word* from;
  Word* to;

  SPARSA_INLINE void operator()(Cell at) const {
    const Index row = rows != nullptr ? rows[at.row] : at.row;
    const Index available = (from_offsets[row + 1] - from_offsets[row]) * width;
    const Index first = to_offsets[at.row];
    const Index length = (to_offsets[at.row + 1] - first) * width;
    const Index shift = shifts != nullptr ? Index{shifts[at.row]} * width : 0;
    const Index wrap = wraps != nullptr ? Index{wraps[at.row]} * width : available;
    const Word* source = from + from_offsets[row] * height * width;
    Word* target = to + first * height * width;
    for (int r = 0; r < height; ++r, source += available, target += length) {
      if (shift == 0 && slots == nullptr) {
        for (Index k = at.lane; k < length; k += at.lanes) target[k] = source[k];
        continue;
      }
      for (Index k = at.lane; k < length; k += at.lanes) {
        const Index shifted = k >= wrap ? k : k + shift < wrap ? k + shift : k + shift - wrap;
        target[k] = source[slots != nullptr ? Index{slots[first + k / width]} * width + k % width
                                            : shifted];
      }
    }
  }
};

/// Counts each listed row's entries before a column, and from it on. Any of the arrays may be null.
struct CutRows {
  PatternRef a;
  const int* rows;
  int column;
  int* shifts;
  Index* heads;
  Index* tails;
  /// 1 for a row that has a tail.
  Index* marks;

  SPARSA_INLINE void operator()(Index i) const {
    const Index row = rows != nullptr ? rows[i] : i;
    const int length = a.length(row);
    const int* columns = a.columns + a.begin(row);
    const bool whole = length == 0 || columns[length - 1] < column;
    const int head = whole ? length : lower_bound(columns, 0, length, column);
    if (shifts != nullptr) shifts[i] = head;
    if (heads != nullptr) heads[i] = head;
    if (tails != nullptr) tails[i] = length - head;
    if (marks != nullptr) marks[i] = whole ? 0 : 1;
  }
};

/// The `own` columns from `first` on are numbered from 0, and the others as a table says.
struct RenumberGhosts {
  int first;
  int own;
  const int* table;
  const int* from;
  int* to;

  SPARSA_INLINE void operator()(Index p) const {
    const int column = from[p];
    to[p] = column < first         ? table[column]
            : column - first < own ? column - first
                                   : table[column - own];
  }
};

struct MarkGhosts {
  const int* columns;
  int own;
  unsigned* used;

  SPARSA_INLINE void operator()(Index p) const {
    if (columns[p] >= own) atomic_or(used + (columns[p] - own), 1);
  }
};

/// Over runs of a caller's columns: counts those of other ranks, or lists them if there is a place,
/// and flags the first that is out of range.
struct ListForeign {
  static constexpr int run = 32;
  using Totals = TotalsOf<0, 1>;
  ForeignIndices columns;
  Index count;
  Index first;
  Index own;
  Index all;
  Index* offsets;
  Index* names;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    if (names != nullptr && offsets[at.row] == offsets[at.row + 1]) return;
    Index found = 0;
    for (Index p = at.row * run, end = smaller(p + run, count); p < end; ++p) {
      const Index given = columns.given(p);
      if (given < columns.base || given - columns.base >= all) {
        totals.flag(0, p);
        continue;
      }
      const Index name = given - columns.base;
      if (name >= first && name < first + own) continue;
      if (names != nullptr) names[offsets[at.row] + found] = name;
      ++found;
    }
    if (names == nullptr) offsets[at.row] = found;
  }
};

/// Numbers a caller's columns without gaps, in the same order and from the same base.
struct CompactColumns {
  ForeignIndices columns;
  Index first;
  int own;
  const Index* ghosts;
  int ghost_count;
  int ghosts_before;
  int* to;

  SPARSA_INLINE void operator()(Index p) const {
    const Index name = columns.given(p) - columns.base;
    const bool mine = name >= first && name < first + own;
    to[p] = columns.base +
            (mine ? ghosts_before + static_cast<int>(name - first)
                  : lower_bound(ghosts, 0, ghost_count, name) + (name < first ? 0 : own));
  }
};

/// y += factor G x, where G has only the listed nodes' rows. A null factor is 1.
template <class V>
struct AddGhostProducts {
  BlockRows<V> g;
  const int* nodes;
  const double* factor;
  const V* x;
  V* y;

  SPARSA_INLINE void operator()(Cell at) const {
    const V sum = g.template times<V>(at.row, at, x);
    if (at.lane != 0) return;
    const auto row = static_cast<int>(at.row);
    at.row = Index{nodes[row / g.a.height]} * g.a.height + row % g.a.height;
    y[at.index()] += factor != nullptr ? static_cast<Real<V>>(*factor) * sum : sum;
  }
};

}  // namespace sparsa::kernels
