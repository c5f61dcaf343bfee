// A = L D U on A's pattern, with unit triangles L and U, by Crout's order of work.
#pragma once

#include "device/kernels/hash.hpp"
#include "precond/kernels/rows.hpp"
#include "sparse/trsv/kernels/levels.hpp"

namespace sparsa::kernels {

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

/// Work on levels: step k finds d_k, column k of L and row k of U. Each of their entries is a sum
/// over what two rows share left of k, so none waits for another, and a long row costs only a
/// search.
template <class T>
struct EliminateIncomplete {
  /// The matrix, and what is known of its rows, in their own order.
  CsrRef<T> a;
  const double* beside;
  const T* units;
  /// The row of A at each row of the factors; null if it is the same.
  const Index* old_rows;
  /// Symmetric, with a whole diagonal. What A lacks of it stays zero.
  PatternRef f;
  const int* order;
  /// U = L^H, from A's lower triangle without the columns of lone rows.
  bool hermitian;
  double shift;
  /// In place of `shift`, makes each row dominant; and carries on whatever happens.
  bool last_resort;
  /// L and U on the pattern f.
  T* factors;
  /// u_ji in the place of l_ij; null if `hermitian`.
  T* mirrored;
  T* pivots;
  T* inverses;
  unsigned* failed;

  SPARSA_INLINE void operator()(Cell at) const {
    if (!last_resort && at.max(has_failed()) != 0) return;
    const int k = order[at.row];
    const Span left{f.begin(k), f.find(k, k)};
    const T inverse = find_pivot(at, k, left);

    for (Index first = left.end + 1; first < f.end(k); first += at.lanes) {
      const Index p = first + at.lane;
      bool waits = false;
      if (p < f.end(k)) {
        const Span other = left_of(f.columns[p], k);
        waits = smaller(left.size(), other.size()) > long_sum;
        if (!waits) store(k, p, other.end, inverse, sum_shared(left, other, 0, 1));
      }
      if (left.size() <= long_sum) continue;
      // All lanes share each long sum.
      for (int lane = 0; (lane = at.max(waits ? at.lane : -1)) >= 0;) {
        const Span other = left_of(f.columns[first + lane], k);
        Sums sums = sum_shared(left, other, at.lane, at.lanes);
        sums = {at.sum(sums.lower), at.sum(sums.upper)};
        if (lane != at.lane) continue;
        store(k, p, other.end, inverse, sums);
        waits = false;
      }
    }
  }

 private:
  static constexpr int long_sum = 256;
  /// A pivot is too small under this fraction of its diagonal entry, and too large over its row's
  /// size divided by this.
  static constexpr double least_share = sizeof(Real<T>) == 4 ? 1e-5 : 1e-10;

  struct Span {
    Index begin;
    Index end;
    SPARSA_INLINE Index size() const { return end - begin; }
  };
  struct Sums {
    T lower;
    T upper;
  };

  SPARSA_INLINE unsigned has_failed() const {
#ifdef __CUDACC__
    return *failed;
#else
    return __atomic_load_n(failed, __ATOMIC_RELAXED);
#endif
  }

  /// It ends at the entry (row, column).
  SPARSA_INLINE Span left_of(int row, int column) const {
    return {f.begin(row), lower_bound(f.columns, f.begin(row), f.end(row), column)};
  }
  SPARSA_INLINE int old_row(int row) const {
    return old_rows != nullptr ? static_cast<int>(old_rows[row]) : row;
  }
  /// Where A has the entry (i, j), which the factors have at `position`; or -1.
  SPARSA_INLINE Index find_in_a(int i, int j, Index position) const {
    return a.columns == f.columns ? position : a.find(i, j);
  }
  SPARSA_INLINE T upper_at(Index position) const {
    return hermitian ? conjugate(factors[position]) : mirrored[position];
  }

  /// d_k = a_kk - sum_m l_km d_m u_mk. All lanes get its inverse.
  SPARSA_INLINE T find_pivot(Cell at, int k, Span left) const {
    T sum{};
    for (Index p = left.begin + at.lane; p < left.end; p += at.lanes) {
      sum += factors[p] * pivots[f.columns[p]] * upper_at(p);
    }
    sum = at.sum(sum);

    const int i = old_row(k);
    const Index position = find_in_a(i, i, left.end);
    T pivot = position >= 0 ? a.values[position] : T{};
    if (beside[i] > 0) {
      const Wide<T> unit = widen(units[i]);
      const Wide<T> added =
          last_resort ? 2 * beside[i] * (1 / magnitude(unit) * unit) : shift * unit;
      const T centre = pivot + convert<T>(added);
      pivot = hermitian ? convert<T>(real_part(centre - sum)) : centre - sum;
      const double size = largest_part(pivot);
      const bool sound = size > least_share * largest_part(centre) &&
                         least_share * size < largest_part(centre) + beside[i] &&
                         !(reciprocal_or_zero(pivot) == T{}) &&
                         (!hermitian || (real_part(pivot) > 0) == (real_part(unit) > 0));
      if (!sound) {
        pivot = centre;
        if (at.lane == 0) atomic_or(failed, 1);
      }
    }
    const T inverse = reciprocal_or_zero(pivot);
    if (at.lane == 0) {
      pivots[k] = pivot;
      inverses[k] = inverse;
    }
    return inverse;
  }

  /// For the parts of rows k and j left of k: sum_m l_jm d_m u_mk, and sum_m l_km d_m u_mj. It
  /// walks through the shorter part and searches in the longer.
  SPARSA_INLINE Sums sum_shared(Span of_k, Span of_j, int lane, int lanes) const {
    const bool walks_k = of_k.size() <= of_j.size();
    const Span walked = walks_k ? of_k : of_j;
    const Span searched = walks_k ? of_j : of_k;
    Sums sums{};
    Index q = searched.begin;
    for (Index p = walked.begin + lane; p < walked.end; p += lanes) {
      const int m = f.columns[p];
      q = skip_to(m, q, searched.end);
      if (q == searched.end) break;
      if (f.columns[q] != m) continue;
      const Index in_k = walks_k ? p : q;
      const Index in_j = walks_k ? q : p;
      sums.lower += factors[in_j] * pivots[m] * upper_at(in_k);
      if (!hermitian) sums.upper += factors[in_k] * pivots[m] * mirrored[in_j];
    }
    return sums;
  }

  /// A galloping lower bound, which is quick when the column is near.
  SPARSA_INLINE Index skip_to(int column, Index from, Index end) const {
    for (Index step = 1; from < end && f.columns[from] < column; step *= 2) {
      const Index next = smaller(from + step, end);
      if (next == end || f.columns[next] >= column) {
        return lower_bound(f.columns, from + 1, next, column);
      }
      from = next;
    }
    return from;
  }

  /// u_kj at `above`, and l_jk at `below`.
  SPARSA_INLINE void store(int k, Index above, Index below, T inverse, Sums sums) const {
    const int old_k = old_row(k);
    const int old_j = old_row(f.columns[above]);
    T lower{};
    T upper{};
    if (!hermitian) {
      const Index jk = find_in_a(old_j, old_k, below);
      const Index kj = find_in_a(old_k, old_j, above);
      if (jk >= 0) lower = inverse * (a.values[jk] - sums.lower);
      if (kj >= 0) upper = inverse * (a.values[kj] - sums.upper);
    } else if (beside[old_k] > 0 && beside[old_j] > 0) {
      const Index p = find_in_a(larger(old_j, old_k), smaller(old_j, old_k), below);
      if (p >= 0) {
        lower = inverse * ((old_j > old_k ? a.values[p] : conjugate(a.values[p])) - sums.lower);
      }
      upper = conjugate(lower);
    }
    if (!is_finite(lower) || !is_finite(upper)) {
      lower = upper = T{};
      atomic_or(failed, 1);
    }
    factors[below] = lower;
    factors[above] = upper;
    if (!hermitian) mirrored[below] = upper;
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
