// Y = alpha A X + beta Y for dense blocks. A thread keeps the sums of a few columns of one row.
#pragma once

#include "sparse/spmv/kernels/spmv.hpp"

namespace sparsa::kernels {

template <class T>
struct StridedRef {
  T* data;
  Index row_stride;
  Index col_stride;

  SPARSA_INLINE T* at(Index row, Index column) const {
    return data + row * row_stride + column * col_stride;
  }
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
  unsigned rows;
  int columns;
  /// There are at most 2^panel_bits panels.
  int panel_bits;

  Index items() const {
    return (Index{rows} + slice_rows - 1) / slice_rows * slice_rows << panel_bits;
  }

  /// Slots fit in 32 bits, which saves a GPU much work on addresses.
  SPARSA_INLINE unsigned slot(Cell at) const {
    return (tile(at) >> panel_bits) * slice_rows + static_cast<unsigned>(at.row) % slice_rows;
  }
  SPARSA_INLINE int panel(Cell at) const {
    return static_cast<int>(tile(at) & ((1U << panel_bits) - 1));
  }

 private:
  SPARSA_INLINE static unsigned tile(Cell at) {
    return static_cast<unsigned>(static_cast<std::uint64_t>(at.row) / slice_rows);
  }
};

/// A thread's columns: `Count` pieces, interleaved with its neighbours' so that loads coalesce.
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
  StridedRef<const T> from;
  StridedRef<T> to;

  SPARSA_INLINE void operator()(Cell at) const {
    const unsigned row = tiling.slot(at);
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
  StridedRef<T> y;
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

/// A block whose rows are under 2^31 bytes apart, so that a 32-bit product finds a row.
struct BlockSource {
  const char* data;
  Index column_bytes;
  int row_bytes;
};

/// The T that lies `count` steps of `bytes` past an address in device memory. Left to itself the
/// compiler multiplies in 64 bits, and finding addresses is most of these kernels' work.
template <class T>
SPARSA_INLINE T load_at(const T* origin, int count, int bytes = sizeof(T)) {
#ifdef __CUDACC__
  const T* address = nullptr;
  asm("mad.wide.s32 %0, %1, %2, %3;" : "=l"(address) : "r"(count), "r"(bytes), "l"(origin));
  __builtin_assume(__isGlobal(address));
  return *address;
#else
  return *reinterpret_cast<const T*>(reinterpret_cast<const char*>(origin) + Index{count} * bytes);
#endif
}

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

  /// Adds this lane's part of `count` entries times their rows of x. Padding never touches x.
  template <class EntryAt>
  SPARSA_INLINE void add_entries(int count, int lane, int lanes, const BlockSource& x,
                                 EntryAt entry_at) {
    if (lane >= count) return;
    const Origins origins(share_, x);
    T values[batch];
    Piece factors[batch][Count];
    const auto fetch = [&](int first) {
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) {
        const int step = first + k * lanes;
        const Entry<T> entry = entry_at(k == 0 ? step : smaller(step, count - 1));
        const bool present = (k == 0 || step < count) && entry.column >= 0;
        values[k] = present ? entry.value : T{};
        SPARSA_UNROLL
        for (int p = 0; p < Count; ++p) {
          factors[k][p] = present ? origins.load(entry.column, p) : Piece{};
        }
      }
    };
    const auto add = [&] {
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) {
        for_each([&](int p, int e) { sums_[p].value[e] += values[k] * factors[k][p].value[e]; });
      }
    };
    // Software pipelining: a batch is loaded in one iteration and added in the next. Otherwise the
    // compiler would save registers by serialising the loads.
    fetch(lane);
    SPARSA_UNROLL_BY(1)
    for (int first = lane + batch * lanes; first < count; first += batch * lanes) {
      add();
      fetch(first);
    }
    add();
  }

  /// Adds this lane's part of rows [begin, end) of a block.
  SPARSA_INLINE void add_rows(const BlockSource& block, int begin, int end, Cell at) {
    const Origins origins(share_, block);
    SPARSA_UNROLL_BY(1)
    for (int row = begin + at.lane; row < end; row += at.lanes) {
      Piece terms[Count];
      SPARSA_UNROLL
      for (int p = 0; p < Count; ++p) terms[p] = origins.load(row, p);
      for_each([&](int p, int e) { sums_[p].value[e] += terms[p].value[e]; });
    }
  }

  /// As Cell::sum, for all the sums in one loop.
  SPARSA_INLINE void add_lanes([[maybe_unused]] Cell at) {
#ifdef SPARSA_GPU
    SPARSA_UNROLL_BY(1)
    for (int step = at.lanes / 2; step > 0; step /= 2) {
      for_each([&](int p, int e) {
        sums_[p].value[e] += exchange(at.mask, sums_[p].value[e], step * at.spacing);
      });
    }
#endif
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
  static constexpr int batch = Count > 2 ? 2 : 4;

  /// Where the pieces are in row 0 of a block. Those past its end repeat the first, and their sums
  /// are dropped.
  struct Origins {
    const char* of[Count];
    int row_bytes;

    SPARSA_INLINE Origins(Share<Piece, Count> share, const BlockSource& block)
        : row_bytes(block.row_bytes) {
      SPARSA_UNROLL
      for (int p = 0; p < Count; ++p) {
        of[p] = block.data + share.column(share.has(p) ? p : 0) * block.column_bytes;
      }
    }

    SPARSA_INLINE Piece load(int row, int piece) const {
      return load_at(reinterpret_cast<const Piece*>(of[piece]), row, row_bytes);
    }
  };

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
      auto* place = reinterpret_cast<Piece*>(target.y.at(row, 0) + share_.column(p));
      Piece piece = target.beta == T{} ? Piece{} : *place;
      SPARSA_UNROLL
      for (int e = 0; e < Piece::size; ++e) {
        piece.value[e] = target.result(sums_[p].value[e], piece.value[e]);
      }
      *place = piece;
    }
  }

  Share<Piece, Count> share_;
  Piece sums_[Count] = {};
};

template <class T>
struct CsrEntries {
  const int* columns;
  const T* values;

  SPARSA_INLINE CsrEntries(const CsrRef<T>& a, Index begin)
      : columns(a.columns + begin), values(a.values + begin) {}
  SPARSA_INLINE Entry<T> operator()(int k) const {
    return {load_at(columns, k), load_at(values, k)};
  }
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
  BlockSource partials = {};

  /// Returns the row of the result.
  template <class Sums>
  SPARSA_INLINE unsigned add(Sums& sums, unsigned slot, Cell at, const BlockSource& x) const {
    const unsigned row = order != nullptr ? static_cast<unsigned>(order[slot]) : slot;
    Segment piece = segments != nullptr ? segments[slot] : Segment{a.begin(row), a.length(row)};
    if (segment_starts != nullptr) {
      const int begin = segment_starts[slot];
      const int end = segment_starts[slot + 1];
      if (begin < end) {
        sums.add_rows(partials, begin, end, at);
        piece.length = 0;
      }
    }
    sums.add_entries(piece.length, at.lane, at.lanes, x, CsrEntries<T>(a, piece.begin));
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
  SPARSA_INLINE unsigned add(Sums& sums, unsigned row, Cell /*at*/, const BlockSource& x) const {
    const unsigned which = row / slice_rows;
    const unsigned lane = row % slice_rows;
    const Slice slice = slices[which];
    const bool stored_once = constant[which] != 0;
    if (slice.form != SliceForm::diagonals) {
      sums.add_entries(a.length(row), 0, 1, x, CsrEntries<T>(a, a.begin(row)));
      return row;
    }
    const SliceHead* head = heads + slice.start;
    const T* mine = values + Index{slice_rows} * slice.start + (stored_once ? 0 : lane);
    const int step = static_cast<int>(sizeof(T)) * (stored_once ? 1 : slice_rows);
    sums.add_entries(slice.width, 0, 1, x, [=](int k) {
      const SliceHead diagonal = load_at(head, k);
      const bool present = (diagonal.rows >> lane & 1) != 0;
      return Entry<T>{present ? static_cast<int>(row) + diagonal.base : -1, load_at(mine, k, step)};
    });
    return row;
  }
};

template <class Rows, class Piece, int Count>
struct BlockProduct {
  using T = typename Piece::Element;
  Tiling tiling;
  Rows rows;
  BlockSource x;
  BlockTarget<T> target;

  SPARSA_INLINE void operator()(Cell at) const {
    const unsigned slot = tiling.slot(at);
    const Share<Piece, Count> share(tiling, at);
    if (slot >= tiling.rows || !share.has(0)) return;
    ShareSums<Piece, Count> sums(share);
    const unsigned row = rows.add(sums, slot, at, x);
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
