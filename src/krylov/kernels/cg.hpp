// The vector work of conjugate gradients. A diagonal preconditioner d is applied on the fly, so
// z = d r is never stored; otherwise d is null.
#pragma once

#include "device/kernels/elementwise.hpp"
#include "krylov/kernels/monitor.hpp"

namespace sparsa::kernels {

/// Arrays with an element for each column.
struct CgScalars {
  Dots* pq;
  CgDots* z;
  double* previous_rz;
  double* alpha;
};

/// p = z, x = 0, and <r, z>
template <class T>
struct CgStart {
  using Totals = TotalsOf<1>;
  CgScalars scalars;
  const T* d;
  const T* r;
  const T* z;
  T* p;
  T* x;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index i = at.index();
    const T direction = d != nullptr ? d[at.row] * r[i] : z[i];
    totals.add(0, real_part(conjugate(widen(r[i])) * widen(direction)));
    p[i] = direction;
    x[i] = T{};
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    scalars.z[column].rz = totals.value[0];
    scalars.alpha[column] = 0;
  }
};

/// alpha = <r, z> / <p, q>;  r -= alpha q;  then <r, r>, the new <r, z>, and the stop test
template <class T>
struct CgResidual {
  using Totals = TotalsOf<2>;
  MonitorRef monitor;
  CgScalars scalars;
  /// 1 for a positive definite matrix, -1 for a negative definite one.
  double sign;
  const T* d;
  const T* q;
  T* r;
  double rz = 0;
  double pq = 0;
  double alpha = 0;

  SPARSA_INLINE bool start(int column) {
    const bool active = monitor.active(column);
    rz = scalars.z[column].rz;
    pq = scalars.pq[column].wy.re;
    alpha = sign * pq > 0 ? rz / pq : 0;
    return active;
  }

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index i = at.index();
    const double weight = d != nullptr ? real_part(d[at.row]) : 1;
    const T residual = r[i] - static_cast<Real<T>>(alpha) * q[i];
    r[i] = residual;
    totals.add(0, squared(residual));
    totals.add(1, weight * squared(residual));
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    scalars.alpha[column] = alpha;
    scalars.previous_rz[column] = rz;
    scalars.z[column].rz = totals.value[1];
    if (sign * pq > 0) {
      monitor.record(column, totals.value[0]);
    } else {
      monitor.halt(column, is_finite(pq) ? Stop::indefinite : Stop::diverged);
    }
  }
};

/// x += alpha p;  p = z + beta p. The flexible beta makes p conjugate to its last value even if the
/// preconditioner rounds (Notay, 2000).
template <class T>
struct CgDirection {
  MonitorRef monitor;
  CgScalars scalars;
  bool flexible;
  const T* d;
  const T* z;
  T* p;
  T* x;
  Real<T> alpha = 0;
  Real<T> beta = 0;

  SPARSA_INLINE bool start(int column) {
    const bool active = monitor.active(column);
    alpha = static_cast<Real<T>>(scalars.alpha[column]);
    const CgDots dots = scalars.z[column];
    beta = static_cast<Real<T>>(flexible ? -dots.qz / scalars.pq[column].wy.re
                                         : dots.rz / scalars.previous_rz[column]);
    return active;
  }

  SPARSA_INLINE void operator()(Cell at) const {
    const Index i = at.index();
    const T direction = p[i];
    const T iterate = x[i];
    const T preconditioned = d != nullptr ? d[at.row] * z[i] : z[i];
    x[i] = iterate + alpha * direction;
    p[i] = preconditioned + beta * direction;
  }
};

/// x += alpha p, the deferred update of a column that has stopped
template <class T>
struct CgLastStep {
  MonitorRef monitor;
  CgScalars scalars;
  const T* p;
  T* x;
  Real<T> alpha = 0;

  SPARSA_INLINE bool start(int column) {
    alpha = static_cast<Real<T>>(scalars.alpha[column]);
    return alpha != 0 && !monitor.active(column);
  }
  SPARSA_INLINE void operator()(Cell at) const { x[at.index()] += alpha * p[at.index()]; }
};

}  // namespace sparsa::kernels
