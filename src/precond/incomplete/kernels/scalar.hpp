// A = L D U on a given pattern, with unit triangles L and U, by Crout's order of work.
#pragma once

#include "precond/incomplete/kernels/probe.hpp"
#include "sparse/trsv/kernels/levels.hpp"

namespace sparsa::kernels {

/// A galloping lower bound, which is quick when the column is near.
SPARSA_INLINE Index gallop_to(const int* columns, int column, Index from, Index end) {
  for (Index step = 1; from < end && columns[from] < column; step *= 2) {
    const Index next = smaller(from + step, end);
    if (next == end || columns[next] >= column) return lower_bound(columns, from + 1, next, column);
    from = next;
  }
  return from;
}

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
  /// Symmetric, with a whole diagonal. What A lacks of it stays zero, unless it `fills`.
  PatternRef f;
  bool fills;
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

  struct Span {
    Index begin;
    Index end;
    SPARSA_INLINE Index size() const { return end - begin; }
  };
  struct Sums {
    T lower;
    T upper;
  };

  SPARSA_INLINE unsigned has_failed() const { return load_shared(failed); }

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
  SPARSA_INLINE T value_at(Index position) const {
    return position >= 0 ? a.values[position] : T{};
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
    T pivot = value_at(position);
    if (beside[i] > 0) {
      const Wide<T> unit = widen(units[i]);
      const Wide<T> added =
          last_resort ? 2 * beside[i] * (1 / magnitude(unit) * unit) : shift * unit;
      const T centre = pivot + convert<T>(added);
      pivot = hermitian ? convert<T>(real_part(centre - sum)) : centre - sum;
      const double size = largest_part(pivot);
      const bool sound = size > least_pivot_share<T> * largest_part(centre) &&
                         least_pivot_share<T> * size < largest_part(centre) + beside[i] &&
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
      q = gallop_to(f.columns, m, q, searched.end);
      if (q == searched.end) break;
      if (f.columns[q] != m) continue;
      const Index in_k = walks_k ? p : q;
      const Index in_j = walks_k ? q : p;
      sums.lower += factors[in_j] * pivots[m] * upper_at(in_k);
      if (!hermitian) sums.upper += factors[in_k] * pivots[m] * mirrored[in_j];
    }
    return sums;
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
      if (jk >= 0 || fills) lower = inverse * (value_at(jk) - sums.lower);
      if (kj >= 0 || fills) upper = inverse * (value_at(kj) - sums.upper);
    } else if (beside[old_k] > 0 && beside[old_j] > 0) {
      const Index p = find_in_a(larger(old_j, old_k), smaller(old_j, old_k), below);
      if (p >= 0 || fills) {
        lower = inverse * ((old_j > old_k ? value_at(p) : conjugate(value_at(p))) - sums.lower);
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

}  // namespace sparsa::kernels
