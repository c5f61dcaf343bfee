// The end of a cycle of GMRES.
#pragma once

#include "krylov/kernels/gmres.hpp"
#include "krylov/kernels/gmres_deflation.hpp"

namespace sparsa::kernels {

/// Which cycles end: those that are over; all, after the last iteration; or, as another run on the
/// same matrix begins, those that the last run left.
enum class CycleEnd { due, last, spare };

/// Where a cycle ends: the coefficients of the least-squares answer, of its residual, and of what
/// is kept.
template <class T>
struct GmresSolve {
  using W = Wide<T>;
  static constexpr int lanes = 256;
  GmresRef<T> gmres;
  /// For each column, one for each basis vector.
  GmresKeptRow<T>* kept_rows;
  int most_kept;
  CycleEnd end;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index item) const {
    const int column = static_cast<int>(item);
    GmresColumn& state = gmres.columns[column];
    const int steps = ending_steps(column);
    const bool worth_keeping = state.sound && !state.drifted;
    const double sign = state.residual < 0 ? -1 : 1;
    team.sync();
    if (team.rank() == 0) state.owed = steps;
    if (steps == 0) {
      if (end == CycleEnd::spare && team.rank() == 0) state.kept = 0;
      return;
    }

    if (end != CycleEnd::spare) solve(team, column, steps);
    if (end == CycleEnd::last) {
      if (team.rank() != 0) return;
      const bool reached = gmres.monitor.columns[column].stop == Stop::target;
      state.spare = reached && worth_keeping ? steps : 0;
      state.kept_before = state.kept;
      state.steps = 0;
      return;
    }

    weigh_residual(team, column, steps, sign);
    int kept = worth_keeping ? smaller(most_kept, steps) : 0;
    if (kept > 0) {
      const GmresDeflation<T, Team> deflation{
          team, gmres, column, kept_rows + column * gmres.width(), steps, kept};
      if (!deflation.keep(sign)) kept = 0;
    }
    if (team.rank() != 0) return;
    state.unit = ::fabs(state.residual) / state.size;
    state.kept_before = state.kept;
    state.steps = state.kept = kept;
    state.closing = state.resumed = false;
  }

 private:
  SPARSA_INLINE int ending_steps(int column) const {
    const GmresColumn& state = gmres.columns[column];
    if (end == CycleEnd::last) return state.steps;
    if (!gmres.monitor.active(column)) return 0;
    if (end == CycleEnd::due) return state.closing ? state.steps : 0;
    return gmres.monitor.columns[column].iterations > 0 ? state.spare : 0;
  }

  template <class Team>
  SPARSA_INLINE void solve(Team& team, int column, int steps) const {
    GmresEntry<T>* entries = gmres.entries(column);
    for (int i = steps - 1; i >= 0; --i) {
      const W* h = gmres.hessenberg(column) + i * gmres.width();
      const W y = 1 / real_part(h[i]) * entries[i].rhs;
      for (int l = team.rank(); l < i; l += Team::size) entries[l].rhs -= y * h[l];
      if (team.rank() == 0) entries[i].weight = convert<T>(y);
      team.sync();
    }
  }

  template <class Team>
  SPARSA_INLINE void weigh_residual(Team& team, int column, int steps, double sign) const {
    const GmresColumn& state = gmres.columns[column];
    GmresEntry<T>* entries = gmres.entries(column);
    if (team.rank() == 0) {
      // The residual in terms of Q, by the rotations in reverse, at the size of a basis vector.
      double carried = sign * state.size;
      for (int i = steps - 1; i >= 0; --i) {
        entries[i + 1].work = carried * conjugate(entries[i].cosine);
        carried *= -entries[i].sine;
      }
      entries[0].work = convert<W>(carried);
      entries[steps].work = state.last_factor * entries[steps].work;
    }
    team.sync();
    const W* s = gmres.orthonormaliser(column);
    for (int l = team.rank(); l <= steps; l += Team::size) {
      W sum{};
      for (int i = l; i <= steps; ++i) sum += s[i * gmres.width() + l] * entries[i].work;
      entries[l].residual_weight = convert<T>(sum);
    }
    team.sync();
  }
};

/// Where a cycle ends: x += d W weights. Unless it is the last, the kept vectors come first in W
/// and V, and then v = V residual_weights;  p = d v
template <class T>
struct GmresRestart {
  GmresRef<T> gmres;
  const GmresKeptRow<T>* kept_rows;
  BasisRef<T> basis;
  /// The vectors of W that are not those of V: all, times a `general` preconditioner, or else the
  /// kept ones.
  BasisRef<T> sources;
  bool general;
  bool last;
  const T* d;
  T* p;
  T* x;
  int steps = 0;
  int stored = 0;
  int kept = 0;

  SPARSA_INLINE bool start(int column) {
    const GmresColumn& state = gmres.columns[column];
    steps = state.owed;
    stored = general ? steps : state.kept_before;
    kept = state.kept;
    return steps > 0;
  }

  SPARSA_INLINE void operator()(Cell at) const {
    const GmresEntry<T>* entries = gmres.entries(at.column);
    const T iterate = x[at.index()];
    const T factor = d != nullptr ? d[at.row] : convert<T>(1.0);
    T residual{};
    T change{};
    if (stored > 0) {
      along_row(sources, at, 0, stored, [&](int i, T w) { change += entries[i].weight * w; });
    }
    along_row(basis, at, stored, steps, [&](int i, T v) {
      residual += entries[i].residual_weight * v;
      change += entries[i].weight * v;
    });
    x[at.index()] = iterate + factor * change;
    if (last) return;

    along_row(basis, at, 0, stored,
              [&](int i, T v) { residual += entries[i].residual_weight * v; });
    residual += entries[steps].residual_weight * basis.vector(at.column, steps)[at.row];
    if (kept > 0) keep(at);
    basis.vector(at.column, kept)[at.row] = residual;
    p[at.index()] = factor * residual;
  }

 private:
  SPARSA_INLINE void keep(Cell at) const {
    const GmresKeptRow<T>* rows = kept_rows + at.column * gmres.width();
    T sums[gmres_most_kept] = {};
    const auto add = [&](const T* weights, T element) {
      SPARSA_UNROLL
      for (int c = 0; c < gmres_most_kept; ++c) sums[c] += weights[c] * element;
    };
    const auto store = [&](const BasisRef<T>& to) {
      SPARSA_UNROLL
      for (int c = 0; c < gmres_most_kept; ++c) {
        if (c < kept) to.vector(at.column, c)[at.row] = sums[c];
        sums[c] = T{};
      }
    };
    const auto add_source = [&](int i, T w) { add(rows[i].source, w); };
    if (stored > 0) along_row(sources, at, 0, stored, add_source);
    along_row(basis, at, stored, steps, add_source);
    store(sources);
    along_row(basis, at, 0, steps + 1, [&](int i, T v) { add(rows[i].image, v); });
    store(basis);
  }
};

}  // namespace sparsa::kernels
