// The vector work of MINRES. A diagonal preconditioner d is applied on the fly, by its magnitudes;
// otherwise d is null.
//
// Lanczos vectors v, their images z = M v and the directions are stored unnormalised, and the
// updates of x and r are deferred by an iteration, so that one sweep does all of an iteration.
#pragma once

#include "device/kernels/elementwise.hpp"
#include "krylov/kernels/monitor.hpp"

namespace sparsa::kernels {

struct MinresColumn {
  /// Which of the two blocks of each pair is the newer.
  int newer;
  /// The sign of the preconditioner.
  double sign;
  /// Lanczos vectors are kept near the first residual's norm, which a preconditioner may rely on.
  double size;
  /// sqrt(sign <v, M v>), for the newer vector and the older.
  double norm;
  double older_norm;
  /// The tridiagonal matrix: its latest column, and the largest norm of one.
  double alpha;
  double beta;
  double largest;
  /// Its QR factorisation: the latest rotation, and what the earlier made of the next column.
  double cosine;
  double sine;
  double near_diagonal;
  double far_diagonal;
  /// The residual's norm in the preconditioner's inner product.
  double phi;
  /// What turns the stored directions into true ones.
  double factor;
  double older_factor;
  /// The true directions' inner products in the preconditioner's inverse, by a recurrence.
  double newer_newer;
  double newer_older;
  double older_older;
  /// The deferred update: x += step * direction;  r = shrink * r - along * v.
  double step;
  double shrink;
  double along;
  /// Of the latest sweep: the scale that it gave v, and <r, r>, <r, v> and <v, v>.
  double scale;
  double rr;
  double rv;
  double vv;
};

/// A block and its predecessor, which change places by MinresColumn::newer.
template <class T>
struct Alternating {
  T* even;
  T* odd;
  SPARSA_INLINE T* operator[](int which) const { return which == 0 ? even : odd; }
};

template <class T>
SPARSA_INLINE Real<T> minres_weight(const T* d, Index row) {
  return d != nullptr ? static_cast<Real<T>>(magnitude(d[row])) : 1;
}

/// Given <v, M v> for the new Lanczos vector: the next rotation, the step, and the stop test.
SPARSA_INLINE void minres_advance(const MonitorRef& monitor, int column, MinresColumn& state,
                                  double vz, double epsilon) {
  state.step = 0;
  const double norm = ::sqrt(::fabs(vz));
  const double per_v = 1 / state.scale / state.norm;
  const double beta = norm * per_v;
  if (!is_finite(beta + state.alpha)) return monitor.halt(column, Stop::diverged);
  state.largest = larger(state.largest, ::hypot(::hypot(state.alpha, state.beta), beta));
  const double negligible = 4 * epsilon * state.largest;
  const bool exhausted = beta <= negligible;
  if (state.sign * vz < 0 && !exhausted) return monitor.halt(column, Stop::indefinite);

  const double pivot = state.sine * state.near_diagonal - state.cosine * state.alpha;
  const double near = state.cosine * state.near_diagonal + state.sine * state.alpha;
  const double far = state.far_diagonal;
  const double along_newer = near * state.newer_newer + far * state.newer_older;
  const double along_older = near * state.newer_older + far * state.older_older;
  const double length = ::sqrt(1 + ::fabs(near * along_newer + far * along_older));
  const double gamma = ::hypot(pivot, beta);
  state.far_diagonal = state.sine * beta;
  state.near_diagonal = -state.cosine * beta;
  // These are |A r| / |r|, and the same for the new direction: either may lie in the null space.
  if (smaller(::hypot(pivot, state.near_diagonal), gamma / length) <= negligible) {
    return monitor.record_breakdown(column, state.rr);
  }
  state.older_older = state.newer_newer;
  state.newer_older = -along_newer / gamma;
  state.newer_newer = squared(length / gamma);
  state.cosine = pivot / gamma;
  state.sine = beta / gamma;
  state.older_factor = state.factor;
  state.factor = state.sign / gamma / state.norm;
  state.step = state.cosine * state.phi * state.factor;
  state.shrink = state.sine * state.sine;
  state.along = state.cosine * (state.phi / gamma) * per_v;
  state.phi *= state.sine;
  state.beta = beta;
  state.older_norm = state.norm;
  state.norm = norm;

  // The 2-norm of the residual to come, which phi is only if there is no preconditioner.
  const double rr = ::fabs(state.shrink * (state.shrink * state.rr - 2 * state.along * state.rv) +
                           state.along * state.along * state.vv);
  if (exhausted) {
    monitor.record_breakdown(column, rr);
  } else {
    monitor.record(column, rr);
  }
}

/// v = r;  z = d r, unless the preconditioner is general;  the other blocks are cleared
template <class T>
struct MinresStart {
  using Totals = TotalsOf<2>;
  MonitorRef monitor;
  MinresColumn* columns;
  /// <r, M r> from a general preconditioner, or null.
  const Dots* z_dots;
  const T* d;
  const T* r;
  Alternating<T> v;
  Alternating<T> directions;
  T* z;
  T* x;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index i = at.index();
    const T residual = r[i];
    const Real<T> weight = minres_weight(d, at.row);
    totals.add(0, squared(residual));
    totals.add(1, weight * squared(residual));
    if (z_dots == nullptr) z[i] = weight * residual;
    v.even[i] = residual;
    v.odd[i] = directions.even[i] = directions.odd[i] = x[i] = T{};
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    const double rz = z_dots != nullptr ? z_dots[column].wy.re : totals.value[1];
    MinresColumn& state = columns[column];
    state = {};
    state.sign = rz < 0 ? -1 : 1;
    state.size = ::sqrt(totals.value[0]);
    state.phi = state.norm = state.older_norm = ::sqrt(::fabs(rz));
    state.cosine = -1;
    state.shrink = 1;
    if (monitor.active(column) && (rz == 0 || !is_finite(rz))) {
      monitor.halt(column, rz == 0 ? Stop::indefinite : Stop::diverged);
    }
  }
};

/// The deferred update; the next direction from z; and the next v from q = A z. That goes into q
/// for a general preconditioner, and otherwise z = d v and the iteration ends.
template <class T>
struct MinresSweep {
  using Totals = TotalsOf<4>;
  using R = Real<T>;
  MonitorRef monitor;
  MinresColumn* columns;
  const Dots* q_dots;
  bool general;
  const T* d;
  Alternating<T> v;
  Alternating<T> directions;
  T* z;
  T* q;
  T* r;
  T* x;
  int newer = 0;
  double alpha = 0;
  double scale = 0;
  struct {
    R step, shrink, along;
    R q, v, older_v;
    R direction, older_direction;
  } of{};

  SPARSA_INLINE bool start(int column) {
    const MinresColumn& state = columns[column];
    const Dots dots = q_dots[column];
    newer = state.newer;
    alpha = dots.wy.re / state.norm / state.norm;
    scale = dots.yy > 0 ? state.size / ::sqrt(dots.yy) : 1;
    const double near = state.cosine * state.near_diagonal + state.sine * alpha;
    const double per_z = state.sign * state.norm;
    of = {static_cast<R>(state.step),
          static_cast<R>(state.shrink),
          static_cast<R>(state.along),
          static_cast<R>(scale * state.sign),
          static_cast<R>(scale * alpha),
          static_cast<R>(scale * state.beta * (state.norm / state.older_norm)),
          static_cast<R>(per_z * state.factor * near),
          static_cast<R>(per_z * state.older_factor * state.far_diagonal)};
    return monitor.active(column);
  }

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index i = at.index();
    T& older_v = v[1 - newer][i];
    T& older_direction = directions[1 - newer][i];
    const T newer_v = v[newer][i];
    const T direction = directions[newer][i];
    const T iterate = x[i] + of.step * direction;
    const T residual = of.shrink * r[i] - of.along * newer_v;
    const T next = of.q * q[i] - of.older_v * older_v - of.v * newer_v;
    const T known = of.direction * direction + of.older_direction * older_direction;
    const R weight = minres_weight(d, at.row);
    const T image = general ? z[i] : weight * newer_v;

    totals.add(0, squared(residual));
    totals.add(1, real_part(conjugate(widen(residual)) * widen(next)));
    totals.add(2, squared(next));
    totals.add(3, weight * squared(next));
    x[i] = iterate;
    r[i] = residual;
    older_v = next;
    older_direction = image - known;
    (general ? q : z)[i] = weight * next;
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    MinresColumn& state = columns[column];
    state.newer = 1 - newer;
    state.alpha = alpha;
    state.scale = scale;
    state.rr = totals.value[0];
    state.rv = totals.value[1];
    state.vv = totals.value[2];
    if (!general) minres_advance(monitor, column, state, totals.value[3], epsilon<T>);
  }
};

/// Ends an iteration once a general preconditioner has been applied.
struct MinresAdvance {
  MonitorRef monitor;
  MinresColumn* columns;
  const Dots* z_dots;
  double epsilon;

  SPARSA_INLINE void operator()(Index item) const {
    const int column = static_cast<int>(item);
    if (!monitor.active(column)) return;
    minres_advance(monitor, column, columns[column], z_dots[column].wy.re, epsilon);
  }
};

/// The last deferred update of x
template <class T>
struct MinresLastStep {
  const MinresColumn* columns;
  Alternating<T> directions;
  T* x;
  int newer = 0;
  Real<T> step = 0;

  SPARSA_INLINE bool start(int column) {
    newer = columns[column].newer;
    step = static_cast<Real<T>>(columns[column].step);
    return step != 0;
  }
  SPARSA_INLINE void operator()(Cell at) const {
    x[at.index()] += step * directions[newer][at.index()];
  }
};

}  // namespace sparsa::kernels
