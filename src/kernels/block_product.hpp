// Y = alpha A X + beta Y for dense blocks. A thread keeps the sums of a few columns of one row.
#pragma once

#include "kernels/spmv.hpp"

namespace sparsa::kernels {

template <class T>
struct BlockRef {
  T* data;
  Index row_stride;
  Index col_stride;

  SPARSA_INLINE T* at(Index row, Index column) const {
    return data + row * row_stride + column * col_stride;
  }
};

inline constexpr int pack_bytes = 16;

/// Neighbouring elements of a row, which one instruction moves.
template <class T>
struct alignas(pack_bytes) Pack {
  using Element = T;
  static constexpr int size = pack_bytes / sizeof(T);
  T value[size];
};

/// In place of a pack, for a block with any strides and alignment.
template <class T>
struct Single {
  using Element = T;
  static constexpr int size = 1;
  T value[1];
};

/// How a sweep covers a block. A panel is the columns that the cells of one row of the sweep take.
/// All panels of 32 rows come before the next 32 rows, so the matrix leaves memory only once.
struct Tiling {
  Index rows;
  int columns;
  unsigned panels;

  Index items() const { return (rows + slice_rows - 1) / slice_rows * slice_rows * panels; }

  SPARSA_INLINE Index slot(Cell at) const {
    return panels == 1 ? at.row
                       : Index{tile(at) / panels} * slice_rows + (at.row & (slice_rows - 1));
  }
  SPARSA_INLINE int panel(Cell at) const {
    return panels == 1 ? 0 : static_cast<int>(tile(at) % panels);
  }

 private:
  SPARSA_INLINE static unsigned tile(Cell at) {
    return static_cast<unsigned>(static_cast<std::uint64_t>(at.row) / slice_rows);
  }
};

/// A thread's columns: `Count` pieces, interleaved with its neighbours' so that their loads join.
template <class Piece, int Count>
struct Share {
  int first;
  int spacing;
  int end;

  SPARSA_INLINE Share(const Tiling& tiling, Cell at)
      : first((tiling.panel(at) * Count * at.columns + at.column) * Piece::size),
        spacing(at.columns * Piece::size),
        end(tiling.columns) {}

  SPARSA_INLINE int column(int piece) const { return first + piece * spacing; }
  SPARSA_INLINE bool has(int piece) const { return column(piece) < end; }
};

/// Copies a block into rows of whole packs, which end in zeros.
template <class T>
struct PackRows {
  static constexpr int count = 4;
  Tiling tiling;
  BlockRef<const T> from;
  BlockRef<T> to;

  SPARSA_INLINE void operator()(Cell at) const {
    const Index row = tiling.slot(at);
    if (row >= tiling.rows) return;
    const Share<Pack<T>, count> share(tiling, at);
    Pack<T> packs[count];
    SPARSA_UNROLL
    for (int p = 0; p < count; ++p) {
      SPARSA_UNROLL
      for (int e = 0; e < Pack<T>::size; ++e) {
        const int column = share.column(p) + e;
        packs[p].value[e] = column < share.end ? *from.at(row, column) : T{};
      }
    }
    SPARSA_UNROLL
    for (int p = 0; p < count; ++p) {
      if (share.has(p)) *reinterpret_cast<Pack<T>*>(to.at(row, share.column(p))) = packs[p];
    }
  }
};

/// Where a product's sums go.
template <class T>
struct BlockTarget {
  BlockRef<T> y;
  T alpha;
  T beta;
  /// Whether the rows of y are made of aligned packs.
  bool packed;

  SPARSA_INLINE T result(T sum, const T& old) const {
    // A complex product with 1 would turn an infinity into NaN.
    if (!complex_type<T> || !(alpha == convert<T>(1.0))) sum = alpha * sum;
    return beta == T{} ? sum : sum + beta * old;
  }
};

/// Padding has the column -1.
template <class T>
struct Entry {
  int column;
  T value;
};

/// The sums of one thread.
template <class Piece, int Count>
class ShareSums {
 public:
  using T = typename Piece::Element;

  SPARSA_INLINE explicit ShareSums(Share<Piece, Count> share) : share_(share) {}

  /// Adds this lane's part of `count` entries times their rows of x. A batch's loads are all
  /// issued before the first is used. Padding never touches x.
  template <class EntryAt>
  SPARSA_INLINE void add_entries(int count, int lane, int lanes, const BlockRef<const T>& x,
                                 EntryAt entry_at) {
    constexpr int batch = Count > 2 ? 2 : 4;
    const T* origin = x.at(0, share_.first);
    const Index step = share_.spacing * x.col_stride;
    SPARSA_UNROLL_BY(1)
    for (int first = lane; first < count; first += batch * lanes) {
      Entry<T> entries[batch];
      Piece factors[batch][Count];
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) {
        entries[k] = entry_at(smaller(first + k * lanes, count - 1));
        if (first + k * lanes >= count) entries[k].column = -1;
      }
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) {
        const Index row = entries[k].column * x.row_stride;
        SPARSA_UNROLL
        for (int p = 0; p < Count; ++p) {
          const bool wanted = entries[k].column >= 0 && (p == 0 || share_.has(p));
          factors[k][p] = wanted ? load(origin + row + p * step) : Piece{};
        }
      }
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) {
        const T value = entries[k].column >= 0 ? entries[k].value : T{};
        for_each([&](int p, int e) { sums_[p].value[e] += value * factors[k][p].value[e]; });
      }
    }
  }

  SPARSA_INLINE void add_row(const BlockRef<const T>& block, Index row) {
    Piece terms[Count];
    SPARSA_UNROLL
    for (int p = 0; p < Count; ++p) {
      terms[p] = share_.has(p) ? load(block.at(row, share_.column(p))) : Piece{};
    }
    for_each([&](int p, int e) { sums_[p].value[e] += terms[p].value[e]; });
  }

  SPARSA_INLINE void add_lanes(Cell at) {
    if (at.lanes == 1) return;
    for_each([&](int p, int e) { sums_[p].value[e] = at.sum(sums_[p].value[e]); });
  }

  SPARSA_INLINE void store(const BlockTarget<T>& target, Index row) const {
    if (std::is_same_v<Piece, Pack<T>> && target.packed) return store_packs(target, row);
    for_each([&](int p, int e) {
      const int column = share_.column(p) + e;
      if (column >= share_.end) return;
      T& element = *target.y.at(row, column);
      element = target.result(sums_[p].value[e], element);
    });
  }

 private:
  SPARSA_INLINE static Piece load(const T* first) { return *reinterpret_cast<const Piece*>(first); }

  template <class Work>
  SPARSA_INLINE static void for_each(Work work) {
    SPARSA_UNROLL
    for (int p = 0; p < Count; ++p) {
      SPARSA_UNROLL
      for (int e = 0; e < Piece::size; ++e) work(p, e);
    }
  }

  SPARSA_INLINE void store_packs(const BlockTarget<T>& target, Index row) const {
    SPARSA_UNROLL
    for (int p = 0; p < Count; ++p) {
      if (!share_.has(p)) continue;
      T* place = target.y.at(row, share_.column(p));
      Piece piece = target.beta == T{} ? Piece{} : load(place);
      SPARSA_UNROLL
      for (int e = 0; e < Piece::size; ++e) {
        piece.value[e] = target.result(sums_[p].value[e], piece.value[e]);
      }
      *reinterpret_cast<Piece*>(place) = piece;
    }
  }

  Share<Piece, Count> share_;
  Piece sums_[Count] = {};
};

/// Rows of CSR, or the segments of long ones, with any number of lanes for each.
template <class T>
struct CsrBlockRows {
  CsrRef<T> a;
  /// If set, a slot is one of these and the members below are null.
  const Segment* segments = nullptr;
  /// The row in each slot, or null for the natural order.
  const int* order = nullptr;
  /// Each slot's first row in `partials`, or null if no row is long.
  const int* segment_starts = nullptr;
  BlockRef<const T> partials = {};

  /// Returns the row of the result.
  template <class Sums>
  SPARSA_INLINE Index add(Sums& sums, Index slot, Cell at, const BlockRef<const T>& x) const {
    const Index row = order != nullptr ? order[slot] : slot;
    Segment piece = segments != nullptr ? segments[slot] : Segment{a.begin(row), a.length(row)};
    if (segment_starts != nullptr) {
      const int begin = segment_starts[slot];
      const int end = segment_starts[slot + 1];
      if (begin < end) piece.length = 0;
      for (int s = begin + at.lane; s < end; s += at.lanes) sums.add_row(partials, s);
    }
    const int* columns = a.columns + piece.begin;
    const T* values = a.values + piece.begin;
    sums.add_entries(piece.length, at.lane, at.lanes, x, [=](int k) {
      return Entry<T>{columns[k], values[k]};
    });
    sums.add_lanes(at);
    return row;
  }
};

/// Slices of diagonals, in the natural order of rows and with one lane for each. The few slices
/// of another form are read from CSR.
template <class T>
struct DiagonalBlockRows {
  CsrRef<T> a;
  const Slice* slices;
  const SliceHead* heads;
  const T* values;
  const std::uint8_t* constant;

  template <class Sums>
  SPARSA_INLINE Index add(Sums& sums, Index row, Cell /*at*/, const BlockRef<const T>& x) const {
    const auto which = static_cast<unsigned>(row) / slice_rows;
    const auto lane = static_cast<unsigned>(row) % slice_rows;
    const Slice slice = slices[which];
    const bool stored_once = constant[which] != 0;
    if (slice.form != SliceForm::diagonals) {
      sums.add_entries(a.length(row), 0, 1, x, [this, begin = a.begin(row)](int k) {
        return Entry<T>{a.columns[begin + k], a.values[begin + k]};
      });
      return row;
    }
    const SliceHead* head = heads + slice.start;
    const T* mine = values + Index{slice_rows} * slice.start + (stored_once ? 0 : lane);
    const int step = stored_once ? 1 : slice_rows;
    sums.add_entries(slice.width, 0, 1, x, [=](int k) {
      const SliceHead diagonal = head[k];
      const bool present = (diagonal.rows >> lane & 1) != 0;
      return Entry<T>{present ? static_cast<int>(row) + diagonal.base : -1, mine[k * step]};
    });
    return row;
  }
};

template <class Rows, class Piece, int Count>
struct BlockProduct {
  using T = typename Piece::Element;
  Tiling tiling;
  Rows rows;
  BlockRef<const T> x;
  BlockTarget<T> target;

  SPARSA_INLINE void operator()(Cell at) const {
    const Index slot = tiling.slot(at);
    const Share<Piece, Count> share(tiling, at);
    if (slot >= tiling.rows || !share.has(0)) return;
    ShareSums<Piece, Count> sums(share);
    const Index row = rows.add(sums, slot, at, x);
    if (at.lane == 0) sums.store(target, row);
  }
};

/// The columns of a thread that has a row to itself.
template <class T>
inline constexpr int strided_columns = sizeof(T) > 8 ? 4 : 8;

/// Adds up the widths of all slices, and of those that are diagonals.
struct CountDiagonals {
  enum { all, diagonal };
  using Totals = TotalsOf<2>;
  const Slice* slices;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Slice slice = slices[at.row];
    totals.add(all, slice.width);
    if (slice.form == SliceForm::diagonals) totals.add(diagonal, slice.width);
  }
};

}  // namespace sparsa::kernels
