// The units of the diagonal, and the test of whether incomplete factors are stable.
#pragma once

#include "device/kernels/hash.hpp"
#include "precond/kernels/rows.hpp"

namespace sparsa::kernels {

/// A pivot is too small under this fraction of its diagonal entry, and too large over its row's
/// size divided by this.
template <class T>
inline constexpr double least_pivot_share = sizeof(Real<T>) == 4 ? 1e-5 : 1e-10;

/// What a shift of 1 adds to each diagonal entry. That is the entry itself, unless it is tiny in
/// its row. Then the size is that of the pivot that eliminating the neighbours would leave.
template <class T>
struct FindShiftUnits {
  CsrRef<T> a;
  bool hermitian;
  const T* diagonal;
  const double* beside;
  T* units;

  SPARSA_INLINE void operator()(Cell at) const {
    const auto row = static_cast<int>(at.row);
    const Wide<T> centre = widen(kept(diagonal[row]));
    const double size = magnitude(centre);
    if (size >= 1e-3 * beside[row] || (hermitian && size > 0)) {
      if (at.lane == 0) units[row] = convert<T>(centre);
      return;
    }
    Wide<T> left{};
    for (Index p = a.begin(row) + at.lane; p < a.end(row); p += at.lanes) {
      const int j = a.columns[p];
      if (j == row) continue;
      left -= widen(a.values[p]) * reciprocal_or_zero(widen(diagonal[j])) * widen(a.entry(j, row));
    }
    left = kept(at.sum(left));
    if (at.lane != 0) return;
    const double found = magnitude(left);
    const bool known = found > 0 && is_finite(found);
    const Wide<T> phase = size > 0 ? centre : known ? left : convert<Wide<T>>(1.0);
    const double wanted = known ? larger(size, smaller(found, beside[row])) : beside[row];
    units[row] = convert<T>(wanted * (1 / magnitude(phase) * phase));
  }

 private:
  template <class V>
  SPARSA_INLINE V kept(V value) const {
    return hermitian ? convert<V>(real_part(value)) : value;
  }
};

/// The probe for factors that blow up is a power iteration with M^-1 A, in units that make the
/// diagonal 1. Lone rows stay zero.
template <class T>
struct StartGrowthProbe {
  const T* units;
  const double* beside;
  T* v;

  SPARSA_INLINE void operator()(Index i) const {
    const double size = largest_part(units[i]);
    v[i] =
        beside[i] > 0 && size > 0 ? convert<T>((scramble(i, 1) * 0x1p-30 - 1) / ::sqrt(size)) : T{};
  }
};

template <class T>
struct MultiplyGrowthProbe {
  CsrRef<T> a;
  const T* v;
  T* av;

  SPARSA_INLINE void operator()(Cell at) const {
    T sum{};
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      sum += a.values[p] * v[a.columns[p]];
    }
    sum = at.sum(sum);
    if (at.lane == 0) av[at.row] = sum;
  }
};

template <class T>
struct MeasureGrowthProbe {
  enum { not_finite, largest };
  using Totals = TotalsOf<1, 1>;
  const T* units;
  const T* v;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    if (!is_finite(v[at.row])) totals.add(not_finite, 1);
    totals.raise(largest, ::sqrt(largest_part(units[at.row])) * largest_part(v[at.row]));
  }
};

}  // namespace sparsa::kernels
