// The sliced layout. 32 rows are stored column by column, so that a warp with a row for each thread
// reads whole cache lines, and each slice takes the cheapest lossless form for its indices.
#pragma once

#include "device/kernels/pack.hpp"

namespace sparsa::kernels {

/// Starts to bring a line into the cache, without the register that a load would hold meanwhile.
SPARSA_INLINE void prefetch([[maybe_unused]] const void* address) {
#ifdef __CUDACC__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

inline constexpr int slice_rows = subgroup_size;
inline constexpr std::uint16_t absent_delta = 0xffff;

enum class SliceForm : int {
  diagonals,  // a head for each diagonal: its offset from the row, and the rows that have it
  deltas,     // a head for each step along the rows: the lowest column, to which 16 bits are added
  columns,    // 32-bit columns, -1 where a row has ended
};

struct alignas(16) Slice {
  /// Its first head. Its values start at slice_rows times this.
  int start;
  int width;
  SliceForm form;
  /// Its first index, in units of slice_rows 16-bit words.
  int index_start;
};

struct alignas(8) SliceHead {
  int base;
  std::uint32_t rows;
};

/// A slot is a row's place in the layout; rows may be sorted by length so that slices pad less.
template <class V>
struct SlicedRows {
  static constexpr bool shares_rows = false;
  const Slice* slices;
  const SliceHead* heads;
  const std::uint16_t* indices;
  /// The row in each slot, or null for the natural order.
  const int* order;
  const V* values;
  /// For each slice, whether every diagonal holds one value throughout, which is then stored once.
  const std::uint8_t* constant;

  SPARSA_INLINE Index row_in(Index slot) const { return order != nullptr ? order[slot] : slot; }

  /// Row `at.row`, which is in `slot`, times a column of x. Padding never touches x, so an
  /// infinity there reaches only the rows that store its column.
  template <class Sum, class X>
  SPARSA_INLINE Sum times(Index slot, Cell at, const X* x) const {
    const auto which = static_cast<unsigned>(slot) / slice_rows;
    const auto lane = static_cast<unsigned>(slot) % slice_rows;
    const Slice slice = slices[which];
    const bool stored_once = constant[which] != 0;
    const SliceHead* head = heads + slice.start;
    const V* first = values + Index{slice_rows} * slice.start;
    const std::uint16_t* index = indices + Index{slice_rows} * slice.index_start;
    const Diagonals diagonals{head, 1U << lane, static_cast<int>(at.row)};
    x += at.column;
    if (stored_once) return accumulate<Sum, 1>(slice.width, diagonals, first, x, at);

    // Several columns leave a warp few rows, so its lanes ask for the later steps ahead. Not where
    // columns are scattered: there the cache is better spent on x.
    if (at.columns > 1 && static_cast<int>(lane) < slice.width &&
        slice.form != SliceForm::columns) {
      SPARSA_UNROLL
      for (unsigned k = 0; k < slice_rows; k += 128 / sizeof(V))
        prefetch(first + slice_rows * lane + k);
      if (slice.form == SliceForm::deltas) prefetch(index + slice_rows * lane);
    }
    if (slice.form == SliceForm::diagonals) {
      return accumulate<Sum, slice_rows>(slice.width, diagonals, first + lane, x, at);
    }
    if (slice.form == SliceForm::deltas) {
      const Deltas deltas{head, index + lane};
      return accumulate<Sum, slice_rows>(slice.width, deltas, first + lane, x, at);
    }
    const Columns columns{reinterpret_cast<const int*>(index) + lane};
    return accumulate<Sum, slice_rows>(slice.width, columns, first + lane, x, at);
  }

 private:
  /// Instructions limit a product as much as bytes do. So each form has a cursor, from which a
  /// batch's entries lie at constant offsets. `find` is false for padding.
  static constexpr int batch = 4;

  struct Diagonals {
    const SliceHead* heads;
    unsigned bit;
    int row;

    SPARSA_INLINE bool find(int k, unsigned& column) const {
      const SliceHead head = heads[k];
      column = static_cast<unsigned>(row) + head.base;
      return (head.rows & bit) != 0;
    }
    SPARSA_INLINE void advance() { heads += batch; }
  };

  struct Deltas {
    const SliceHead* heads;
    const std::uint16_t* deltas;

    SPARSA_INLINE bool find(int k, unsigned& column) const {
      const unsigned delta = load_once(deltas + slice_rows * k);
      column = heads[k].base + delta;
      return delta != absent_delta;
    }
    SPARSA_INLINE void advance() {
      heads += batch;
      deltas += slice_rows * batch;
    }
  };

  struct Columns {
    const int* columns;

    SPARSA_INLINE bool find(int k, unsigned& column) const {
      const int found = load_once(columns + slice_rows * k);
      column = found;
      return found >= 0;
    }
    SPARSA_INLINE void advance() { columns += slice_rows * batch; }
  };

  /// Adds `count` entries, whose loads are all issued before the first is used.
  template <int Count, int Stride, class Sum, class Cursor, class X>
  SPARSA_INLINE static void add_entries(Sum& sum, const Cursor& cursor, const V* values, const X* x,
                                        Cell at) {
    bool present[Count];
    unsigned columns[Count];
    V entries[Count];
    X factors[Count];
    SPARSA_UNROLL
    for (int k = 0; k < Count; ++k) {
      present[k] = cursor.find(k, columns[k]);
      entries[k] = Stride == 1 ? values[k] : load_once(values + Stride * k);
    }
    SPARSA_UNROLL
    for (int k = 0; k < Count; ++k) {
      factors[k] = present[k] ? x[Index{columns[k]} * at.columns] : X{};
    }
    SPARSA_UNROLL
    for (int k = 0; k < Count; ++k) {
      if (present[k]) sum += convert<Sum>(entries[k]) * convert<Sum>(factors[k]);
    }
  }

  template <class Sum, int Stride, class Cursor, class X>
  SPARSA_INLINE static Sum accumulate(int width, Cursor cursor, const V* values, const X* x,
                                      Cell at) {
    Sum sum{};
    SPARSA_UNROLL_BY(1)
    for (; width >= batch; width -= batch, values += Stride * batch) {
      add_entries<batch, Stride>(sum, cursor, values, x, at);
      cursor.advance();
    }
    if (width == 3) add_entries<3, Stride>(sum, cursor, values, x, at);
    if (width == 2) add_entries<2, Stride>(sum, cursor, values, x, at);
    if (width == 1) add_entries<1, Stride>(sum, cursor, values, x, at);
    return sum;
  }
};

}  // namespace sparsa::kernels
