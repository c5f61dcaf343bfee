// Substitution with a triangle whose rows are stored in the order of their levels.
#pragma once

#include "sparse/kernels/csr.hpp"
#include "sparse/trsv/kernels/levels.hpp"

namespace sparsa::kernels {

/// a / b. It does not go through 1 / b or |b|^2, either of which may be out of range.
template <class T>
SPARSA_INLINE T quotient(T a, T b) {
  if constexpr (complex_type<T>) {
    // Smith's method, after a turn by -i where that puts b's larger part first.
    if (larger(b.re, -b.re) < larger(b.im, -b.im)) {
      a = {a.im, -a.re};
      b = {b.im, -b.re};
    }
    const Real<T> ratio = b.im / b.re;
    const Real<T> size = b.re + b.im * ratio;
    return {(a.re + a.im * ratio) / size, (a.im - a.re * ratio) / size};
  } else {
    return a / b;
  }
}

/// Flags the first row whose diagonal entry is absent, zero or not finite.
template <class T>
struct FindBadDiagonal {
  using Totals = TotalsOf<0, 1>;
  CsrRef<T> a;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const T value = a.entry(at.row, static_cast<int>(at.row));
    if (value == T{} || !is_finite(value)) totals.flag(0, at.row);
  }
};

/// Copies each row's part of the strict triangle, and its diagonal entry, to the row's slot.
template <class T>
struct FillTriangle {
  CsrRef<T> a;
  bool lower;
  const int* order;
  const Index* offsets;
  int* columns;
  T* values;
  /// Null for a unit diagonal.
  T* diagonal;

  SPARSA_INLINE void operator()(Cell at) const {
    const int row = order[at.row];
    const Index to = offsets[at.row];
    const Index count = offsets[at.row + 1] - to;
    const Index from = lower ? a.begin(row) : a.end(row) - count;
    for (Index k = at.lane; k < count; k += at.lanes) {
      columns[to + k] = a.columns[from + k];
      values[to + k] = a.values[from + k];
    }
    if (at.lane == 0 && diagonal != nullptr) diagonal[at.row] = a.entry(row, row);
  }
};

/// x_i = (b_i - sum_j t_ij x_j) / t_ii. b may be x.
template <class T>
struct Substitute {
  /// A row for each slot.
  CsrRef<T> strict;
  const int* order;
  const T* diagonal;
  const T* b;
  T* x;
  /// If set, it multiplies each row of b.
  const T* scale;

  SPARSA_INLINE void operator()(Cell at) const {
    const Index row = order[at.row];
    const Index place = row * at.columns + at.column;
    const Index end = strict.end(at.row);
    const T pivot = diagonal != nullptr ? diagonal[at.row] : T{};
    T given = at.lane == 0 ? b[place] : T{};
    if (scale != nullptr) given = scale[row] * given;
    T sum{};
    for (Index k = strict.begin(at.row) + at.lane; k < end; k += batch * at.lanes) {
      add_batch(sum, k, end, at);
    }
    sum = given - at.sum(sum);
    if (at.lane == 0) x[place] = diagonal != nullptr ? quotient(sum, pivot) : sum;
  }

 private:
  // A level takes as long as its chain of dependent loads, so a GPU issues several at once.
#ifdef SPARSA_GPU
  static constexpr int batch = 4;
#else
  static constexpr int batch = 1;
#endif

  SPARSA_INLINE void add_batch(T& sum, Index first, Index end, Cell at) const {
    int places[batch];
    T entries[batch];
    SPARSA_UNROLL
    for (int k = 0; k < batch; ++k) {
      const Index position = first + k * at.lanes;
      places[k] = position < end ? strict.columns[position] : -1;
      entries[k] = position < end ? strict.values[position] : T{};
    }
    SPARSA_UNROLL
    for (int k = 0; k < batch; ++k) {
      const T known = places[k] >= 0 ? x[Index{places[k]} * at.columns + at.column] : T{};
      sum += entries[k] * known;
    }
  }
};

}  // namespace sparsa::kernels
