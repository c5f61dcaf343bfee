// The product of a matrix and a block of vectors, fused with whatever uses it.
//
// A step says what becomes of each (A x)_i. It names the types `Input`, of x, and `Sum`, of the
// arithmetic, and has `take(Cell, Sum)` or, if it reduces, `take(Cell, Sum, Totals&)`. If it
// has `fetch(Cell)`, that starts its own loads before the product's, and `take` gets the result.
#pragma once

#include <bit>

#include "device/kernels/elementwise.hpp"
#include "sparse/kernels/csr.hpp"
#include "sparse/spmv/kernels/slices.hpp"

namespace sparsa::kernels {

/// `count` entries of a row times a column of x, shared among the cell's lanes. With few lanes, a
/// row's later loads find its lines in the cache, so only many should read them `Once`.
template <class Sum, bool Once = true, class V, class X>
SPARSA_INLINE Sum entries_times(const int* columns, const V* values, int count, Cell at,
                                const X* x) {
  x += at.column;
  Sum sum{};
#ifdef SPARSA_GPU
  constexpr int batch = 4;
  columns += at.lane;
  values += at.lane;
  SPARSA_UNROLL_BY(1)
  for (int left = count - at.lane; left > 0; left -= batch * at.lanes) {
    int places[batch];
    V entries[batch];
    SPARSA_UNROLL
    for (int k = 0; k < batch; ++k) {
      const int step = k * at.lanes;
      places[k] = step >= left ? -1 : Once ? load_once(columns + step) : columns[step];
      entries[k] = step >= left ? V{} : Once ? load_once(values + step) : values[step];
    }
    SPARSA_UNROLL
    for (int k = 0; k < batch; ++k) {
      const X factor = places[k] >= 0 ? x[Index{unsigned(places[k])} * at.columns] : X{};
      sum += convert<Sum>(entries[k]) * convert<Sum>(factor);
    }
    columns += batch * at.lanes;
    values += batch * at.lanes;
  }
#else
  const auto term = [&](int k) {
    return convert<Sum>(values[k]) * convert<Sum>(x[Index{columns[k]} * at.columns]);
  };
  // Two chains of additions, since one would wait on its own latency.
  Sum odd{};
  int k = 0;
  if constexpr (std::is_same_v<X, float> && std::is_same_v<Sum, float>) {
    // A prolongator's rows have one to four entries at random, so a branch would be mispredicted.
    if (count > 0 && count <= 4) {
      const auto own = [&](int k) {
        return std::bit_cast<float>(std::bit_cast<int>(term(smaller(k, count - 1))) &
                                    -int{k < count});
      };
      return (term(0) + own(2)) + (own(1) + own(3));
    }
  }
  for (; k + 1 < count; k += 2) {
    sum += term(k);
    odd += term(k + 1);
    // Keeps the compiler from gathering floats into vectors, which slows rows as short as ours.
    if constexpr (sizeof(X) == sizeof(float)) asm("");
  }
  if (k < count) sum += term(k);
  sum += odd;
#endif
  return at.sum(sum);
}

/// Plain CSR, with any number of lanes for each row.
template <class V>
struct CsrRows {
  static constexpr bool shares_rows = true;
  CsrRef<V> a;
  /// Longer rows count as empty.
  int long_row;

  SPARSA_INLINE Index row_in(Index slot) const { return slot; }

  template <class Sum, class X>
  SPARSA_INLINE Sum times(Index /*slot*/, Cell at, const X* x) const {
    const Index begin = a.begin(at.row);
    const int length = a.length(at.row);
    const int count = length > long_row ? 0 : length;
    return at.lanes > 8
               ? entries_times<Sum>(a.columns + begin, a.values + begin, count, at, x)
               : entries_times<Sum, false>(a.columns + begin, a.values + begin, count, at, x);
  }
};

/// The zero matrix, for a step that starts from x = 0.
struct NoRows {
  static constexpr bool shares_rows = false;
  SPARSA_INLINE Index row_in(Index slot) const { return slot; }
  template <class Sum, class X>
  SPARSA_INLINE Sum times(Index /*slot*/, Cell /*at*/, const X* /*x*/) const {
    return {};
  }
};

/// A piece of a long row. Pieces are multiplied first, a warp each, and their row adds them up.
struct alignas(16) Segment {
  Index begin;
  int length;
  /// Its row's.
  int slot = 0;
};

template <class V, class X, class Sum>
struct SegmentProducts {
  CsrRef<V> a;
  const Segment* segments;
  const X* x;
  Sum* partials;

  SPARSA_INLINE void operator()(Cell at) const {
    const Segment piece = segments[at.row];
    const Sum sum =
        entries_times<Sum>(a.columns + piece.begin, a.values + piece.begin, piece.length, at, x);
    if (at.lane == 0) partials[at.index()] = sum;
  }
};

/// The lanes that a step is compiled for where they share a row. A step that matters may name more.
template <class Step>
inline constexpr int shared_lanes = 1 + other_lanes;
template <class Step>
requires(Step::one_column_lanes >
         0) inline constexpr int shared_lanes<Step> = Step::one_column_lanes;

template <class Rows, class Step>
struct RowProduct : Step {
  using Sum = typename Step::Sum;
  static constexpr int one_column_lanes = Packed<Sum>          ? 0
                                          : !Rows::shares_rows ? 1
                                                               : shared_lanes<Step>;
  Rows rows;
  const typename Step::Input* input;
  /// Each slot's first segment, or null if no row is long.
  const int* segment_starts;
  const Sum* partials;

  template <class... Totals>
  SPARSA_INLINE void operator()(Cell at, Totals&... totals) const {
    const Index slot = at.row;
    at.row = rows.row_in(slot);
    if constexpr (requires { &Step::fetch; }) {
      const auto fetched = this->fetch(at);
      const Sum sum = product(slot, at);
      if (at.lane == 0) this->take(at, sum, fetched, totals...);
    } else {
      const Sum sum = product(slot, at);
      if (at.lane == 0) this->take(at, sum, totals...);
    }
  }

  /// Whole in the first lane.
  SPARSA_INLINE Sum product(Index slot, Cell at) const {
    Sum sum = rows.template times<Sum>(slot, at, input);
    if (at.lane == 0 && segment_starts != nullptr) {
      const int end = segment_starts[slot + 1];
      SPARSA_UNROLL_BY(4)
      for (int s = segment_starts[slot]; s < end; ++s) {
        sum += partials[Index{s} * at.columns + at.column];
      }
    }
    return sum;
  }
};

/// Left to itself the compiler takes fewer, and makes a batch's loads wait for one another.
template <class T>
inline constexpr int product_registers = std::is_same_v<T, double> ? 40 : 0;

/// y = alpha A x + beta y
template <class T>
struct AxpbyStep {
  using Input = T;
  using Sum = T;
  T alpha;
  T beta;
  T* y;

  SPARSA_INLINE void take(Cell at, T ax) const {
    // A complex product with 1 would turn an infinity into NaN.
    if (!complex_type<T> || !(alpha == convert<T>(1.0))) ax = alpha * ax;
    y[at.index()] = beta == T{} ? ax : ax + beta * y[at.index()];
  }
};

/// y = A x, with <w, y> and <y, y>
template <class T>
struct DotsStep : GatherDots<T> {
  using Input = T;
  using Sum = T;
  static constexpr int registers = product_registers<T>;
  T* y;

  SPARSA_INLINE void take(Cell at, T ax, typename GatherDots<T>::Totals& totals) const {
    this->gather(at.index(), ax, totals);
    y[at.index()] = ax;
  }
};

/// y = A x, for real blocks whose rows are whole packs
template <class T>
struct PackedStoreStep {
  using Input = Pack<T>;
  using Sum = Pack<T>;
  Pack<T>* y;

  SPARSA_INLINE void take(Cell at, Pack<T> ax) const { y[at.index()] = ax; }
};

/// DotsStep for such blocks.
template <class T>
struct PackedDotsStep : PackedStoreStep<T> {
  static constexpr int size = Pack<T>::size;
  using Totals = TotalsOf<2 * size>;
  const Pack<T>* w;
  Dots* dots;

  SPARSA_INLINE void take(Cell at, Pack<T> ax, Totals& totals) const {
    const Pack<T> weights = w[at.index()];
    SPARSA_UNROLL
    for (int i = 0; i < size; ++i) {
      totals.add(i, widen(weights.value[i]) * widen(ax.value[i]));
      totals.add(size + i, squared(ax.value[i]));
    }
    this->y[at.index()] = ax;
  }

  SPARSA_INLINE void finish(int pack, const Totals& totals) const {
    SPARSA_UNROLL
    for (int i = 0; i < size; ++i) {
      dots[pack * size + i] = {{totals.value[i], 0}, totals.value[size + i]};
    }
  }
};

}  // namespace sparsa::kernels
