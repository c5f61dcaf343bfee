// Block Jacobi. Element (i, c) of the inverse of row i's block is stored at c * rows + i.
#pragma once

#include "precond/kernels/rows.hpp"

namespace sparsa::kernels {

inline constexpr int largest_jacobi_block = 16;

/// A team inverts one block in double precision, by Gauss-Jordan exchanges with row pivoting.
template <class T>
struct InvertJacobiBlocks {
  static constexpr int lanes = largest_jacobi_block;
  using W = Wide<T>;
  struct Scratch {
    W m[lanes][lanes];
    double column_weight[lanes];
    double row_weight[lanes];
    /// The row that was the pivot in each column.
    int pivot_row[lanes];
  };

  CsrRef<T> a;
  Index rows;
  int size;
  bool hermitian;
  const T* diagonal;
  const double* beside;
  T* inverse;
  int* singular_blocks;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index block) const {
    auto& s = team.template scratch<Scratch>();
    const Index first = block * size;
    const auto n = static_cast<int>(smaller(Index{size}, rows - first));
    for (int r = team.rank(); r < n; r += Team::size) load_row(s, first, n, r);
    team.sync();
    weigh(team, s, n);
    const bool regular = eliminate(team, s, n);

    bool sound = regular;
    for (int r = team.rank(); regular && r < n; r += Team::size) sound &= store_row(s, first, n, r);
    if (team.all(sound)) return;
    for (int r = team.rank(); r < n; r += Team::size) store_diagonal_row(first, n, r);
    if (team.rank() == 0) atomic_add(singular_blocks, 1);
  }

 private:
  /// The columns of lone rows are left out, and their diagonal is dealt with when it is stored.
  SPARSA_INLINE void load_row(Scratch& s, Index first, int n, int r) const {
    const Index row = first + r;
    for (int c = 0; c < n; ++c) s.m[r][c] = W{};
    Index p = lower_bound(a.columns, a.begin(row), a.end(row), static_cast<int>(first));
    for (; p < a.end(row) && a.columns[p] < first + n; ++p) {
      if (beside[a.columns[p]] > 0) s.m[r][a.columns[p] - first] = widen(a.values[p]);
    }
    if (beside[row] == 0) s.m[r][r] = convert<W>(1.0);
  }

  /// So that the choice of pivots does not depend on the units of equations and unknowns.
  template <class Team>
  SPARSA_INLINE static void weigh(Team& team, Scratch& s, int n) {
    for (int c = team.rank(); c < n; c += Team::size) {
      double largest = largest_part(s.m[c][c]);
      if (largest == 0) {
        for (int r = 0; r < n; ++r) largest = larger(largest, largest_part(s.m[r][c]));
      }
      s.column_weight[c] = unit_scale(::sqrt(largest));
    }
    team.sync();
    for (int r = team.rank(); r < n; r += Team::size) {
      double largest = 0;
      for (int c = 0; c < n; ++c) {
        largest = larger(largest, s.column_weight[c] * largest_part(s.m[r][c]));
      }
      s.row_weight[r] = unit_scale(largest);
    }
    team.sync();
  }

  /// False if the block is singular. Entries that cancel to rounding level are set to zero, so the
  /// test does not depend on scaling.
  template <class Team>
  SPARSA_INLINE static bool eliminate(Team& team, Scratch& s, int n) {
    constexpr double noise = sizeof(Real<T>) == 4 ? 2e-6 : 1e-13;
    unsigned used = 0;
    for (int k = 0; k < n; ++k) {
      const int p = find_pivot(s, n, k, used);
      if (p < 0) return false;
      used |= 1U << p;
      const W scale = reciprocal(s.m[p][k]);
      for (int c = team.rank(); c < n; c += Team::size) {
        if (c == k) continue;
        const W factor = -(scale * s.m[p][c]);
        for (int r = 0; r < n; ++r) {
          const W old = s.m[r][c];
          const W sum = old + s.m[r][k] * factor;
          s.m[r][c] = r == p ? factor : largest_part(sum) <= noise * largest_part(old) ? W{} : sum;
        }
      }
      team.sync();
      for (int r = team.rank(); r < n; r += Team::size) {
        s.m[r][k] = r == p ? scale : scale * s.m[r][k];
      }
      if (team.rank() == 0) s.pivot_row[k] = p;
      team.sync();
    }
    return true;
  }

  SPARSA_INLINE static int find_pivot(const Scratch& s, int n, int k, unsigned used) {
    int best = -1;
    double largest = 0;
    for (int r = 0; r < n; ++r) {
      const double weighed = s.row_weight[r] * largest_part(s.m[r][k]);
      if ((used >> r & 1U) == 0 && weighed > largest) {
        best = r;
        largest = weighed;
      }
    }
    return best;
  }

  SPARSA_INLINE static W element(const Scratch& s, int r, int c) {
    int k = 0;
    while (s.pivot_row[k] != c) ++k;
    return s.m[s.pivot_row[r]][k];
  }

  /// False if it is out of T's range.
  SPARSA_INLINE bool store_row(const Scratch& s, Index first, int n, int r) const {
    if (beside[first + r] == 0) {
      store_diagonal_row(first, n, r);
      return true;
    }
    bool finite = true;
    for (int c = 0; c < n; ++c) {
      W value = element(s, r, c);
      if (hermitian) value = 0.5 * (value + conjugate(element(s, c, r)));
      inverse[c * rows + first + r] = convert<T>(value);
      finite = finite && is_finite(convert<T>(value));
    }
    return finite;
  }

  /// Jacobi, with the row's size in place of a diagonal entry that is zero.
  SPARSA_INLINE void store_diagonal_row(Index first, int n, int r) const {
    const Index row = first + r;
    T value = reciprocal_or_zero(diagonal[row]);
    if (value == T{}) value = reciprocal_or_zero(convert<T>(beside[row]));
    for (int c = 0; c < n; ++c) inverse[c * rows + row] = c == r ? value : T{};
  }
};

template <class T>
struct ApplyJacobiBlocks {
  const T* inverse;
  int rows;
  int size;
  bool adjoint;
  const T* x;
  T* y;

  SPARSA_INLINE void operator()(Cell at) const {
    const int first = static_cast<int>(at.row) / size * size;
    const int n = smaller(size, rows - first);
    T sum{};
    SPARSA_UNROLL_BY(4)
    for (Index c = 0; c < n; ++c) {
      const T value = adjoint ? conjugate(inverse[(at.row - first) * rows + first + c])
                              : inverse[c * rows + at.row];
      sum += value * x[(first + c) * at.columns + at.column];
    }
    y[at.index()] = sum;
  }
};

}  // namespace sparsa::kernels
