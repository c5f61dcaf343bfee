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
    const V* mine = first + lane;
    const std::uint16_t* index = indices + Index{slice_rows} * slice.index_start;
    const auto value = [mine](int k) { return load_once(mine + slice_rows * k); };
    x += at.column;
    if (stored_once) return constant_times<Sum>(slice.width, head, first, 1U << lane, at, x);

    // Each lane asks for one step of the whole slice, so the later batches do not wait for memory.
    // Not where columns are scattered: there the cache is better spent on x.
    if (static_cast<int>(lane) < slice.width && slice.form != SliceForm::columns) {
      SPARSA_UNROLL
      for (unsigned k = 0; k < slice_rows; k += 128 / sizeof(V))
        prefetch(first + slice_rows * lane + k);
      if (slice.form == SliceForm::deltas) prefetch(index + slice_rows * lane);
    }
    if (slice.form == SliceForm::diagonals) {
      const auto column = [head, lane, row = static_cast<int>(at.row)](int k) {
        const SliceHead diagonal = head[k];
        return (diagonal.rows >> lane & 1) != 0 ? row + diagonal.base : -1;
      };
      return accumulate<Sum>(slice.width, column, value, x, at);
    }
    if (slice.form == SliceForm::deltas) {
      const auto column = [head, deltas = index + lane](int k) {
        const int base = head[k].base;
        const std::uint16_t delta = load_once(deltas + slice_rows * k);
        return delta != absent_delta ? base + delta : -1;
      };
      return accumulate<Sum>(slice.width, column, value, x, at);
    }
    const auto column = [columns = reinterpret_cast<const int*>(index) + lane](int k) {
      return load_once(columns + slice_rows * k);
    };
    return accumulate<Sum>(slice.width, column, value, x, at);
  }

 private:
  /// With so little to read, the count of instructions is the limit.
  template <class Sum, class X>
  SPARSA_INLINE static Sum constant_times(int width, const SliceHead* heads, const V* values,
                                          unsigned my_bit, Cell at, const X* x) {
    x += at.row * at.columns;
    Sum sum{};
    SPARSA_UNROLL_BY(4)
    for (int k = 0; k < width; ++k) {
      const SliceHead diagonal = heads[k];
      const X factor = (diagonal.rows & my_bit) != 0 ? x[Index{diagonal.base} * at.columns] : X{};
      const V value = (diagonal.rows & my_bit) != 0 ? values[k] : V{};
      sum += convert<Sum>(value) * convert<Sum>(factor);
    }
    return sum;
  }

  /// Works in batches whose loads are all issued before the first is used: latency, not
  /// bandwidth, limits a plain loop over short rows.
  template <class Sum, class Column, class Value, class X>
  SPARSA_INLINE static Sum accumulate(int width, Column column, Value value, const X* x, Cell at) {
    constexpr int batch = 4;
    Sum sum{};
    SPARSA_UNROLL_BY(1)
    for (int first = 0; first < width; first += batch) {
      int columns[batch];
      V entries[batch];
      X factors[batch];
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) {
        const int step = smaller(first + k, width - 1);
        const int found = column(step);
        columns[k] = first + k < width ? found : -1;
        entries[k] = value(step);
      }
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) {
        factors[k] = columns[k] >= 0 ? x[Index{columns[k]} * at.columns] : X{};
      }
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (columns[k] >= 0) sum += convert<Sum>(entries[k]) * convert<Sum>(factors[k]);
      }
    }
    return sum;
  }
};

}  // namespace sparsa::kernels
