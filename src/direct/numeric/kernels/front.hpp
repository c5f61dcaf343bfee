// A front: the dense matrix in which a supernode's pivots are eliminated.
//
// Its rows and columns are slots: its own pivots, then those that its children delayed, then its
// update rows. The first two groups are the candidates. Pivoting moves them to other places, and
// those that are left at the end are delayed in their turn.
#pragma once

#include "device/kernels/kernel.hpp"

namespace sparsa::kernels::frontal {

/// A real symmetric matrix counts as Hermitian.
enum class Symmetry { general, hermitian, complex_symmetric };

/// A large front is factored in blocks of so many columns, and updated after each panel of blocks.
inline constexpr int block_width = 32;
inline constexpr int panel_blocks = 8;
/// Solves take so many of its pivots at a time.
inline constexpr int stretch = 256;

struct Front {
  /// Kept for solves.
  char* factors;
  /// The update matrix, kept until the parent is assembled, and then scratch.
  char* work;
  /// Where its update rows are listed, and where its part of a solve's vector is.
  Index first_row;
  Index first_element;
  int first_step;
  int pivots;
  int updates;
  int parent;
  int first_child;
  int children;
  int inherited;
  int delayed;
  /// The parent's slot for its first delayed pivot.
  int slot_in_parent;
  /// Odd if pivoting changed the determinant's sign.
  int exchanges;
  /// Whether many teams share it.
  bool large;

  SPARSA_INLINE int candidates() const { return pivots + inherited; }
  SPARSA_INLINE int size() const { return candidates() + updates; }
  SPARSA_INLINE int eliminated() const { return candidates() - delayed; }
  /// The slot of what would be at `position` if nothing were inherited.
  SPARSA_INLINE int slot_of(int position) const {
    return position < pivots ? position : position + inherited;
  }
};

/// How far the search for pivots has come.
struct PivotSearch {
  int done;
  /// Candidates from here on have failed in this round.
  int untried;
  /// After the first round, poorer pivots will do.
  bool lenient;
  bool stuck;
};

/// What the launches on a large front tell each other.
struct Progress {
  PivotSearch search;
  /// The pivots before this one have updated the remaining candidates.
  int applied;
  /// The block in hand: its first column, and its width, or 0 if it cannot be factored alone.
  int start;
  int width;
  int unstable;
  int exchanges;
  bool permuted;
  int rows[block_width];
  int columns[block_width];
};

/// The order of the candidate rows or columns.
struct Permutation {
  int* slot_at;
  int* place_of;

  SPARSA_INLINE void put(int slot, int place) const {
    slot_at[place] = slot;
    place_of[slot] = place;
  }
  SPARSA_INLINE void exchange(int a, int b) const {
    const int first = slot_at[a];
    put(slot_at[b], a);
    put(first, b);
  }
};

/// Where a front's parts lie in its two pieces of memory, in bytes.
struct FrontLayout {
  Index panel;
  Index inverse;
  Index permutations;
  Index factor_bytes;
  Index update_bytes;
  Index spare;
  Index progress;
  Index work_bytes;

  SPARSA_INLINE FrontLayout(const Front& front, Symmetry symmetry, Index element) {
    const auto aligned = [](Index bytes) { return (bytes + 15) / 16 * 16; };
    const Index p = front.candidates();
    const Index sides = symmetry == Symmetry::general ? 2 : 1;
    panel = front.size() * p * element;
    inverse = sides * panel;
    permutations = inverse + 2 * p * element;
    factor_bytes = aligned(permutations + sides * 2 * p * Index{sizeof(int)});
    update_bytes = aligned(Index{front.updates} * front.updates * element);
    spare = update_bytes + (2 - sides) * panel;
    progress =
        spare + 2 * element * front.size() * smaller<Index>(p, front.large ? block_width : 1);
    work_bytes = aligned(progress + (front.large ? Index{sizeof(Progress)} : 0));
  }
};

/// A front's numbers. With L and U its factors, `lower` holds the candidates' columns, and then L
/// and the pivots; `upper` holds their rows, and then U, transposed. Both are column-major, with
/// `size` rows. With a symmetry, U = D L' is scratch, and only lower triangles are assembled.
template <class W>
struct FrontMatrix {
  Symmetry symmetry;
  int size;
  int candidates;
  W* lower;
  W* upper;
  W* update;
  W* spare;
  /// The diagonal of the pivots' inverse, and the entries below it: zero but in 2 x 2 pivots.
  W* inverse;
  W* coupling;
  Permutation rows;
  Permutation columns;
  Progress* progress;

  FrontMatrix() = default;
  SPARSA_INLINE FrontMatrix(const Front& front, Symmetry symmetry)
      : symmetry(symmetry), size(front.size()), candidates(front.candidates()) {
    const FrontLayout at(front, symmetry, sizeof(W));
#ifdef __CUDACC__
    // Otherwise each load would wait for the stores to scratch before it.
    __builtin_assume(__isGlobal(front.factors));
    __builtin_assume(__isGlobal(front.work));
#endif
    lower = reinterpret_cast<W*>(front.factors);
    upper =
        reinterpret_cast<W*>(general() ? front.factors + at.panel : front.work + at.update_bytes);
    update = reinterpret_cast<W*>(front.work);
    spare = reinterpret_cast<W*>(front.work + at.spare);
    progress = reinterpret_cast<Progress*>(front.work + at.progress);
    inverse = reinterpret_cast<W*>(front.factors + at.inverse);
    coupling = inverse + candidates;
    int* lists = reinterpret_cast<int*>(front.factors + at.permutations);
    columns = rows = {lists, lists + candidates};
    if (general()) columns = {rows.place_of + candidates, rows.place_of + candidates + candidates};
  }

  SPARSA_INLINE bool general() const { return symmetry == Symmetry::general; }
  SPARSA_INLINE int sides() const { return general() ? 2 : 1; }
  SPARSA_INLINE int updates() const { return size - candidates; }
  SPARSA_INLINE Index at(int row, int column) const { return row + Index{column} * size; }
  SPARSA_INLINE W* panel(int side) const { return side == 0 ? lower : upper; }
  /// The entry across the diagonal from one of this value.
  SPARSA_INLINE W mirror(W value) const {
    return symmetry == Symmetry::hermitian ? conjugate(value) : value;
  }

  SPARSA_INLINE W on_diagonal(W value) const {
    return symmetry == Symmetry::hermitian ? convert<W>(real_part(value)) : value;
  }

  /// In a candidate's row or column. Above the diagonal, only without a symmetry.
  SPARSA_INLINE W& stored(int i, int j) const { return i >= j ? lower[at(i, j)] : upper[at(j, i)]; }
  /// Any entry outside the factors.
  SPARSA_INLINE W entry(int i, int j) const {
    const bool mirrored = i < j && !general();
    const int row = mirrored ? j : i;
    const int column = mirrored ? i : j;
    const W value = smaller(i, j) < candidates
                        ? stored(row, column)
                        : update[row - candidates + Index{column - candidates} * updates()];
    return mirrored ? mirror(value) : value;
  }
};

/// The fronts of a tree, and where each one's update rows are in its parent.
struct Forest {
  Front* fronts;
  const int* positions;
  Symmetry symmetry;

  template <class W>
  SPARSA_INLINE FrontMatrix<W> matrix(const Front& front) const {
    return {front, symmetry};
  }
};

/// A team takes every `parts`th piece of a front's work, from `part` on.
struct Share {
  int front;
  int part = 0;
  int parts = 1;
  /// Of a block of right-hand sides.
  int column = 0;
};

/// The shares of one launch.
struct ShareList {
  /// If null, they are consecutive from `first`.
  const int* fronts;
  int first;
  int count;
  /// Where each front's shares begin, and then their number. If null, each has one.
  const int* offsets;
  int columns = 1;

  SPARSA_INLINE Share operator[](Index item) const {
    const int k = static_cast<int>(item / columns);
    const int which = offsets != nullptr ? lower_bound(offsets, 1, count, k + 1) - 1 : k;
    Share share{fronts != nullptr ? fronts[which] : first + which};
    share.column = static_cast<int>(item % columns);
    if (offsets == nullptr) return share;
    share.part = k - offsets[which];
    share.parts = offsets[which + 1] - offsets[which];
    return share;
  }
};

struct NoScratch {};

/// For a lane that would use so many with real numbers.
template <class W>
constexpr int registers_for(int real) {
  return complex_type<W> ? 2 * real : real;
}

/// Makes a team kernel of work on a share.
template <class Work>
struct OverShares {
  static constexpr int lanes = Work::lanes;
  static constexpr int registers = Work::registers;
  using Scratch = typename Work::Scratch;
  Work work;
  ShareList shares;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index item) const {
    work(team, shares[item]);
  }
};

SPARSA_INLINE int pieces(int count, int each) { return (count + each - 1) / each; }

}  // namespace sparsa::kernels::frontal
