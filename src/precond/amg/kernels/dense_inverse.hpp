// Inverting a small dense matrix by Gauss-Jordan elimination, a panel of pivots at a time.
#pragma once

#include "precond/amg/kernels/scaling.hpp"

namespace sparsa::kernels {

inline constexpr int panel_pivots = 8;

/// dense = diag(s) A diag(|s|), cut as kernels::ScaleForCycle does. It was zero before.
template <class T>
struct ScatterScaled {
  BlockRef<const T> a;
  const double* scale;
  const double* coupling;
  int n;
  T* dense;

  SPARSA_INLINE void operator()(Cell at) const {
    a.row(at.row).each(at, [&](Index p, int j) {
      if (j != at.row && coupling[j] == 0) return;
      dense[at.row * n + j] = scale[at.row] * (::fabs(scale[j]) * a.values[p]);
    });
  }
};

/// For column j: the pivot rows divided by the pivot block, and a copy of row j's pivot columns.
/// Every thread inverts the block for itself, which is quicker than another launch.
///
/// A pivot at rounding level is replaced by 1. That penalises one unknown of each null vector, and
/// gives a generalised inverse that is definite.
template <class T>
struct PreparePanel {
  const T* dense;
  int n;
  int first;
  const double* scale;
  const double* mass;
  Rounding rounding;
  bool definite;
  T* rows;
  T* columns;
  /// For each pivot, whether it was replaced.
  std::uint8_t* replaced;

  SPARSA_INLINE void operator()(Index j) const {
    constexpr int size = panel_pivots;
    constexpr double small = 1e-4;
    T block[size][size];
    T mine[size];
    SPARSA_UNROLL
    for (int r = 0; r < size; ++r) {
      const bool exists = first + r < n;
      SPARSA_UNROLL
      for (int c = 0; c < size; ++c) {
        block[r][c] = exists && first + c < n ? dense[(first + r) * n + first + c] : T{};
      }
      const bool pivot_column = j >= first && j < first + size;
      mine[r] = !exists        ? T{}
                : pivot_column ? convert<T>(j == first + r ? 1.0 : 0.0)
                               : dense[(first + r) * n + j];
      columns[j * size + r] = exists ? dense[j * n + first + r] : T{};
    }
    SPARSA_UNROLL
    for (int k = 0; k < size; ++k) {
      const int row = smaller(first + k, n - 1);
      // A clearly negative pivot means an indefinite matrix. Replacing it would cause overflow.
      const double real = real_part(block[k][k]);
      const double pivot = definite && real > -small ? real : magnitude(block[k][k]);
      double gathered = scaled_mass(row);
      // A small pivot is v^H A v for a vector v that the elimination has built. Its rounding error
      // comes from all of v's unknowns, whose masses may far exceed its own.
      if (pivot < small && first + k < n) {
        for (int i = 0; i < first; ++i) {
          T element = dense[i * n + row];
          SPARSA_UNROLL
          for (int r = 0; r < k; ++r) element -= dense[i * n + first + r] * block[r][k];
          gathered += squared(element) * scaled_mass(i);
        }
        SPARSA_UNROLL
        for (int r = 0; r < k; ++r) gathered += squared(block[r][k]) * scaled_mass(first + r);
      }
      const bool sound = pivot > larger(rounding.of_values * gathered, rounding.of_cycle);
      if (j == 0 && first + k < n) {
        replaced[row] = !sound && scale[row] != 0 ? 1 : 0;
        if (replaced[row] != 0) atomic_add(rounding.dropped, 1);
      }
      const T inverse = sound ? reciprocal(block[k][k]) : convert<T>(1.0);
      mine[k] = inverse * mine[k];
      SPARSA_UNROLL
      for (int c = k + 1; c < size; ++c) block[k][c] = inverse * block[k][c];
      SPARSA_UNROLL
      for (int r = 0; r < size; ++r) {
        if (r == k) continue;
        mine[r] -= block[r][k] * mine[k];
        SPARSA_UNROLL
        for (int c = k + 1; c < size; ++c) block[r][c] -= block[r][k] * block[k][c];
      }
    }
    SPARSA_UNROLL
    for (int r = 0; r < size; ++r) rows[r * n + j] = mine[r];
  }

  SPARSA_INLINE double scaled_mass(int i) const { return scale[i] * mass[i] * scale[i]; }
};

template <class T>
struct EliminatePanel {
  T* dense;
  int n;
  int first;
  const T* rows;
  const T* columns;

  SPARSA_INLINE void operator()(Cell at) const {
    const auto i = static_cast<int>(at.row) / segments(n);
    const int begin = static_cast<int>(at.row) % segments(n) * segment;
    const bool pivot_row = i >= first && i < first + panel_pivots;
    T factors[panel_pivots];
    SPARSA_UNROLL
    for (int k = 0; k < panel_pivots; ++k) {
      factors[k] =
          pivot_row ? convert<T>(i == first + k ? -1.0 : 0.0) : columns[i * panel_pivots + k];
    }
    for (int j = begin + at.lane, end = smaller(n, begin + segment); j < end; j += at.lanes) {
      T sum = pivot_row || (j >= first && j < first + panel_pivots) ? T{} : dense[i * n + j];
      SPARSA_UNROLL
      for (int k = 0; k < panel_pivots; ++k) sum -= factors[k] * rows[k * n + j];
      dense[i * n + j] = sum;
    }
  }

  /// A cell is a segment of a row.
  static constexpr int segment = 64;
  SPARSA_INLINE static int segments(int n) { return (n + segment - 1) / segment; }
};

/// x = inverse b, summed in double precision
template <class V>
struct ApplyInverse {
  const Wide<V>* inverse;
  int n;
  const V* b;
  V* x;

  SPARSA_INLINE void operator()(Cell at) const {
    const Wide<V>* row = inverse + at.row * n;
    Wide<V> sum{};
    SPARSA_UNROLL_BY(4)
    for (int j = at.lane; j < n; j += at.lanes)
      sum += row[j] * widen(b[j * at.columns + at.column]);
    sum = at.sum(sum);
    if (at.lane == 0) x[at.index()] = convert<V>(sum);
  }
};

}  // namespace sparsa::kernels
