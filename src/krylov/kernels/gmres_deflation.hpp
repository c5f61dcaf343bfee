// What GMRES keeps of a cycle: the directions that A M shrinks most, and the cycle's correction.
//
// With W the vectors that A M was applied to, A M W = Q G^H R, where G is the rotations. The
// harmonic Ritz vectors of least value are the dominant eigenvectors of R^-1 G Q^H W. Any
// combinations W P may be kept along with their products (de Sturler, 1996; Parks et al., 2006),
// so a few steps of subspace iteration do in place of an eigensolver on the host.
#pragma once

#include "device/kernels/hash.hpp"
#include "krylov/kernels/gmres_state.hpp"

namespace sparsa::kernels {

/// A row of the basis accumulates so many combinations in registers.
inline constexpr int gmres_most_kept = 8;

/// What belongs to one basis vector, for each vector that is kept.
template <class T>
struct GmresKeptRow {
  /// Its coefficients in the combination, and in that one's product. Those not in use are zero.
  T source[gmres_most_kept];
  T image[gmres_most_kept];
  /// Three tall matrices.
  Wide<T> work[3][gmres_most_kept];
};

/// One column's, at the end of a cycle of `steps`. The whole team makes each call.
template <class T, class Team>
struct GmresDeflation {
  using W = Wide<T>;
  /// Later cycles start from the last one's result. More steps saved no iterations.
  static constexpr int subspace_steps = 4;
  /// The tall matrices: P, an orthonormal basis of R P, and one for results on the way.
  enum Tall { chosen, image, passing };
  Team& team;
  const GmresRef<T>& gmres;
  int column;
  GmresKeptRow<T>* rows;
  int steps;
  int count;

  /// Fills the rows' coefficients, and makes the small matrices those of a cycle that has taken
  /// `count` steps. False if they would be singular within rounding. The next vector is to be
  /// `sign` times the last column of Q G^H.
  SPARSA_INLINE bool keep(double sign) const {
    choose();
    const W* r = gmres.hessenberg(column);
    each(steps, count, [&](int i, int c) {
      W sum{};
      for (int l = i; l < steps; ++l) sum += r[l * gmres.width() + i] * at(chosen, l, c);
      at(image, i, c) = at(passing, i, c) = sum;
    });
    orthonormalise(image, count);
    orthonormalise(image, count);
    each(count, count, [&](int i, int c) {
      const W dot = inner(image, i, passing, c);
      gmres.hessenberg(column)[c * gmres.width() + i] = i == c ? convert<W>(real_part(dot)) : dot;
    });
    rotated_sources(count);
    each(count + 1, count, [&](int i, int c) {
      gmres.sources(column)[c * gmres.width() + i] =
          i < count ? inner(image, i, passing, c) : sign * at(passing, steps, c);
    });
    write_coefficients();
    return begin_cycle();
  }

 private:
  SPARSA_INLINE W& at(Tall which, int row, int c) const { return rows[row].work[which][c]; }

  /// Shares out the elements of a matrix, and waits for all.
  template <class Work>
  SPARSA_INLINE void each(int height, int columns, const Work& work) const {
    for (int e = team.rank(); e < height * columns; e += Team::size) work(e / columns, e % columns);
    team.sync();
  }

  SPARSA_INLINE W inner(Tall left, int i, Tall right, int c) const {
    W sum{};
    SPARSA_UNROLL_BY(4)
    for (int l = 0; l < steps; ++l) sum += conjugate(at(left, l, i)) * at(right, l, c);
    return sum;
  }

  /// By modified Gram-Schmidt. A column of zeros becomes NaN, which `begin_cycle` finds.
  SPARSA_INLINE void orthonormalise(Tall which, int columns) const {
    GmresEntry<T>* entries = gmres.entries(column);
    for (int c = 0; c < columns; ++c) {
      each(1, columns - c,
           [&](int, int l) { entries[c + l].work = inner(which, c, which, c + l); });
      each(steps, 1, [&](int i, int) {
        const double factor = 1 / ::sqrt(real_part(entries[c].work));
        const W unit = factor * at(which, i, c);
        at(which, i, c) = unit;
        for (int l = c + 1; l < columns; ++l) at(which, i, l) -= factor * entries[l].work * unit;
      });
    }
  }

  /// passing = G Q^H W P, which has a row more
  SPARSA_INLINE void rotated_sources(int columns) const {
    const W* sources = gmres.sources(column);
    const GmresEntry<T>* entries = gmres.entries(column);
    const int kept = gmres.columns[column].kept;
    each(steps + 1, columns, [&](int i, int c) {
      W sum{};
      // The kept columns reach down to the first residual's row.
      for (int l = i <= kept ? 0 : i; l < steps; ++l) {
        sum += sources[l * gmres.width() + i] * at(chosen, l, c);
      }
      at(passing, i, c) = sum;
    });
    each(1, columns, [&](int, int c) {
      W upper = at(passing, 0, c);
      for (int i = 0; i < steps; ++i) {
        const W lower = at(passing, i + 1, c);
        at(passing, i, c) = conjugate(entries[i].cosine) * upper + entries[i].sine * lower;
        upper = entries[i].cosine * lower - entries[i].sine * upper;
      }
      at(passing, steps, c) = upper;
    });
  }

  /// P, whose last column is the correction's.
  SPARSA_INLINE void choose() const {
    const W* r = gmres.hessenberg(column);
    const W* inverse = gmres.inverse(column);
    const GmresEntry<T>* entries = gmres.entries(column);
    const int modes = count - 1;
    const int warm = gmres.columns[column].kept - 1;
    each(steps, count, [&](int i, int c) {
      const double start = c < warm ? (i == c ? 1.0 : 0.0) : scramble(i, c) * 0x1p-30 - 1;
      at(chosen, i, c) = c < modes ? convert<W>(start) : widen(entries[i].weight);
    });
    for (int step = 0; step < (modes > 0 ? subspace_steps : 0); ++step) {
      rotated_sources(modes);
      each(steps, modes, [&](int i, int c) {
        at(passing, i, c) = 1 / real_part(r[i * gmres.width() + i]) * at(passing, i, c);
      });
      each(steps, modes, [&](int i, int c) {
        W sum{};
        for (int l = i; l < steps; ++l) sum += inverse[l * gmres.width() + i] * at(passing, l, c);
        at(chosen, i, c) = sum;
      });
      if (step + 1 < subspace_steps) orthonormalise(chosen, modes);
    }
    orthonormalise(chosen, count);
  }

  /// The products are V S G^H image, at the size of a basis vector.
  SPARSA_INLINE void write_coefficients() const {
    const GmresColumn& state = gmres.columns[column];
    const GmresEntry<T>* entries = gmres.entries(column);
    const W* s = gmres.orthonormaliser(column);
    each(1, count, [&](int, int c) {
      W lower{};
      for (int i = steps - 1; i >= 0; --i) {
        const W upper = at(image, i, c);
        at(passing, i + 1, c) = entries[i].sine * upper + conjugate(entries[i].cosine) * lower;
        lower = entries[i].cosine * upper - entries[i].sine * lower;
      }
      at(passing, 0, c) = lower;
      at(passing, steps, c) = state.last_factor * at(passing, steps, c);
    });
    each(steps + 1, gmres_most_kept, [&](int i, int c) {
      W sum{};
      for (int l = i; l <= steps && c < count; ++l) {
        sum += s[l * gmres.width() + i] * at(passing, l, c);
      }
      rows[i].image[c] = convert<T>(state.size * sum);
      rows[i].source[c] = i < steps && c < count ? convert<T>(at(chosen, i, c)) : T{};
    });
  }

  SPARSA_INLINE bool begin_cycle() const {
    const GmresColumn& state = gmres.columns[column];
    const W* r = gmres.hessenberg(column);
    int singular = 0;
    each(1, count, [&](int, int c) {
      GmresEntry<T>& entry = gmres.entries(column)[c];
      entry.cosine = convert<W>(1.0);
      entry.sine = 0;
      entry.rhs = {};
      entry.squared_norm = state.size * state.size;
      W* s = gmres.orthonormaliser(column) + c * gmres.width();
      W* inverse = gmres.inverse(column) + c * gmres.width();
      s[c] = convert<W>(1 / state.size);
      inverse[c] = convert<W>(1.0);
      double combination = 1;
      for (int i = c - 1; i >= 0; --i) {
        W sum{};
        for (int l = i + 1; l <= c; ++l) sum += r[l * gmres.width() + i] * inverse[l];
        s[i] = {};
        inverse[i] = -1 / real_part(r[i * gmres.width() + i]) * sum;
        combination += squared(inverse[i]);
      }
      const double rounding = state.negligible * ::sqrt(combination);
      singular += real_part(r[c * gmres.width() + c]) > 4 * rounding ? 0 : 1;
    });
    return team.sum(singular) == 0;
  }
};

}  // namespace sparsa::kernels
