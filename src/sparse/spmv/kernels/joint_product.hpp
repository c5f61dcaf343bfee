// A matrix times one vector, with the long rows' segments and the short rows in one launch.
// Which warp ends a long row varies, so this cannot serve a step that gathers totals.
#pragma once

#include "sparse/spmv/kernels/spmv.hpp"

namespace sparsa::kernels {

/// True in the last of `count` cells to get here, whose lanes may then `load_published` what the
/// first lanes of the others wrote. The counter starts and ends at 0. On CUDA a full fence would
/// empty the cache that holds the popular elements of x, so those loads pass the cache instead.
/// With no acquire, their order rests on the branch that they follow, which GPUs do not guess.
SPARSA_INLINE bool arrives_last([[maybe_unused]] Cell at, unsigned& counter, unsigned count) {
#ifdef __CUDACC__
  int last = 0;
  if (at.lane == 0) {
    unsigned before = 0;
    asm volatile("atom.release.gpu.inc.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "l"(&counter), "r"(count - 1)
                 : "memory");
    last = before == count - 1;
  }
  sync_warp(at.mask);
  return at.max(last) != 0;
#elif defined(SPARSA_SHADER)
  const int last = at.lane == 0 && shader::arrives_last(&counter, count);
  sync_warp(at.mask);
  if (at.max(last) == 0) return false;
  shader::see_published();
  return true;
#else
  if (__atomic_add_fetch(&counter, 1, __ATOMIC_ACQ_REL) < count) return false;
  counter = 0;
  return true;
#endif
}

template <class T>
SPARSA_INLINE T load_published(const T* address) {
#ifdef __CUDACC__
  if constexpr (complex_type<T>) {
    return {load_published(&address->re), load_published(&address->im)};
  } else {
    return *static_cast<const volatile T*>(address);
  }
#else
  return *address;
#endif
}

/// A sweep with a warp for each segment, and then one for each group of rows.
template <class T, class Rows>
struct JointProduct {
  static constexpr int one_column_lanes = subgroup_size;
  static constexpr int registers = complex_type<T> ? 0 : 40;
  AxpbyStep<T> step;
  Rows rows;
  /// What the segments read.
  CsrRef<T> a;
  Index row_count;
  /// A short row has 2 to this power of lanes.
  int lane_bits;
  const Segment* segments;
  Index segment_count;
  const int* segment_starts;
  const T* x;
  T* partials;
  unsigned* arrivals;

  SPARSA_INLINE void operator()(Cell warp) const {
    if (warp.row < segment_count) {
      take_segment(warp);
    } else {
      take_short_rows(warp, warp.row - segment_count);
    }
  }

 private:
  SPARSA_INLINE void take_segment(Cell warp) const {
    const Segment piece = segments[warp.row];
    const int first = segment_starts[piece.slot];
    const int end = segment_starts[piece.slot + 1];
    const Cell at{rows.row_in(piece.slot), 0, 1, warp.lane, warp.lanes, 1, warp.mask};
    T sum = entries_times<T>(a.columns + piece.begin, a.values + piece.begin, piece.length, at, x);
    if (end - first > 1) {
      if (at.lane == 0) partials[warp.row] = sum;
      if (!arrives_last(at, arrivals[first], end - first)) return;
      sum = T{};
      for (int s = first + at.lane; s < end; s += at.lanes) sum += load_published(partials + s);
      sum = at.sum(sum);
    }
    if (at.lane == 0) step.take(at, sum);
  }

  SPARSA_INLINE void take_short_rows(Cell warp, Index group) const {
    const int size = subgroup_size >> lane_bits;
    // On the CPU one lane takes the whole group.
    const int bits = warp.lanes > 1 ? lane_bits : 0;
    Cell at{0, 0, 1, warp.lane & ((1 << bits) - 1), 1 << bits};
    at.mask = ~0U >> (32 - at.lanes) << (warp.lane - at.lane);
    SPARSA_UNROLL_BY(1)
    for (int k = warp.lane >> bits; k < size; k += warp.lanes >> bits) {
      const Index slot = group * size + k;
      if (slot >= row_count) return;
      const bool is_long = segment_starts[slot + 1] > segment_starts[slot];
      at.row = rows.row_in(slot);
      const T sum = rows.template times<T>(slot, at, x);
      if (is_long) continue;
      if (at.lane == 0) step.take(at, sum);
    }
  }
};

}  // namespace sparsa::kernels
