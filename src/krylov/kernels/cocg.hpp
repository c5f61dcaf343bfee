// The vector work of COCG. A diagonal preconditioner d is applied on the fly, so z = d r is never
// stored; otherwise d is null. The product q = A p yields <w, q>, where w is the conjugate of p.
//
// The form x^T y may vanish for vectors that do not, as for a plane wave with itself. The method
// then takes a step that minimises the residual, for which w is r, and starts afresh.
#pragma once

#include "device/kernels/elementwise.hpp"
#include "krylov/kernels/monitor.hpp"

namespace sparsa::kernels {

template <class T>
struct CocgColumn {
  /// A sum that cancels to this share of its terms is only their rounding.
  static constexpr double cancelled = epsilon<T> > 1e-10 ? epsilon<T> : 1000 * epsilon<T>;
  /// A step this many times longer than the residual leaves the recurrence no digits to go on with.
  static constexpr double longest_step = epsilon<T> > 1e-10 ? 1000 : 1 / cancelled;
  static constexpr int most_mends = 20;
  /// r^T z, p^T q and <r, r>
  Wide<T> rz;
  Wide<T> pq;
  double rr;
  Wide<T> alpha;
  Wide<T> beta;
  /// Whether the last step ended the recurrence, whether the next minimises the residual, and how
  /// many have done either.
  bool fresh;
  bool minimising;
  int mends;

  /// From the new r^T z, the sum of its terms' sizes, and the beta that would follow.
  SPARSA_INLINE void turn(Wide<T> product, double sizes, Wide<T> next_beta) {
    rz = product;
    minimising = !(largest_part(product) > cancelled * sizes);
    beta = fresh || minimising ? Wide<T>{} : next_beta;
  }
};

template <class T, class Totals>
SPARSA_INLINE void add_parts(Totals& totals, int first, T term) {
  totals.add(first, real_part(term));
  totals.add(first + 1, imag_part(term));
}

template <class T, class Totals>
SPARSA_INLINE Wide<T> joined_parts(const Totals& totals, int first) {
  return convert<Wide<T>>(Complex<double>{totals.value[first], totals.value[first + 1]});
}

/// alpha = r^T z / p^T q;  r -= alpha q;  then the stop test, and beta unless M is `general`
template <class T>
struct CocgResidual {
  using Totals = TotalsOf<4>;
  MonitorRef monitor;
  CocgColumn<T>* columns;
  const Dots* dots;
  bool general;
  const T* d;
  const T* q;
  T* r;
  T alpha{};
  bool mends = false;

  SPARSA_INLINE bool start(int column) {
    const CocgColumn<T>& state = columns[column];
    const Wide<T> wq = convert<Wide<T>>(dots[column].wy);
    const double qq = dots[column].yy;
    Wide<T> step = state.minimising ? 1 / qq * conjugate(wq) : state.rz * reciprocal(wq);
    // Where that would ruin r or leave it as it is, any fair step leads to another recurrence.
    const double fair = ::sqrt(state.rr) / ::sqrt(qq);
    const double length = largest_part(step) / fair;
    const bool unusable =
        state.minimising ? !(length > 0.01) : !(length < CocgColumn<T>::longest_step);
    if (unusable) step = convert<Wide<T>>(qq > 0 ? fair / 2 : 0);
    alpha = convert<T>(step);
    mends = unusable || state.minimising;
    return monitor.active(column);
  }

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index i = at.index();
    const T residual = r[i] - alpha * q[i];
    r[i] = residual;
    totals.add(0, squared(residual));
    if (general) return;
    const Wide<T> term = widen(residual) * widen(d != nullptr ? d[at.row] * residual : residual);
    totals.add(1, largest_part(term));
    add_parts(totals, 2, term);
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    CocgColumn<T>& state = columns[column];
    state.alpha = widen(alpha);
    state.pq = convert<Wide<T>>(dots[column].wy);
    state.rr = totals.value[0];
    state.fresh = mends;
    state.mends += mends ? 1 : 0;
    const Wide<T> rz = joined_parts<T>(totals, 2);
    if (!general) state.turn(rz, totals.value[1], rz * reciprocal(state.rz));
    if (dots[column].yy == 0 || state.mends > CocgColumn<T>::most_mends) {
      monitor.record_breakdown(column, state.rr);
    } else {
      monitor.record(column, state.rr);
    }
  }
};

/// r^T z and beta, at the start, where q is null, or after a general preconditioner. The flexible
/// beta makes p conjugate to its last value even if the preconditioner rounds (Notay, 2000).
template <class T>
struct CocgDots {
  using Totals = TotalsOf<6>;
  MonitorRef monitor;
  CocgColumn<T>* columns;
  const T* d;
  const T* r;
  const T* z;
  const T* q;

  SPARSA_INLINE bool start(int column) const { return q == nullptr || monitor.active(column); }

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index i = at.index();
    const Wide<T> preconditioned = widen(d != nullptr ? d[at.row] * z[i] : z[i]);
    const Wide<T> term = widen(r[i]) * preconditioned;
    totals.add(0, squared(r[i]));
    totals.add(1, largest_part(term));
    add_parts(totals, 2, term);
    if (q != nullptr) add_parts(totals, 4, widen(q[i]) * preconditioned);
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    CocgColumn<T>& state = columns[column];
    if (q == nullptr) {
      state = {};
      state.rr = totals.value[0];
      state.fresh = true;
    }
    state.turn(joined_parts<T>(totals, 2), totals.value[1],
               -joined_parts<T>(totals, 4) * reciprocal(state.pq));
  }
};

/// x += alpha p;  p = z + beta p;  and w. At the `first`, x and p were zero.
template <class T>
struct CocgDirection {
  MonitorRef monitor;
  const CocgColumn<T>* columns;
  bool first;
  const T* d;
  const T* r;
  const T* z;
  T* p;
  T* w;
  T* x;
  T alpha{};
  T beta{};
  bool minimising = false;

  SPARSA_INLINE bool start(int column) {
    alpha = convert<T>(columns[column].alpha);
    beta = convert<T>(columns[column].beta);
    minimising = columns[column].minimising;
    return first || monitor.active(column);
  }

  SPARSA_INLINE void operator()(Cell at) const {
    const Index i = at.index();
    const T direction = first ? T{} : p[i];
    const T iterate = first ? T{} : x[i];
    const T next = (d != nullptr ? d[at.row] * z[i] : z[i]) + beta * direction;
    x[i] = iterate + alpha * direction;
    p[i] = next;
    w[i] = minimising ? r[i] : conjugate(next);
  }
};

/// x += alpha p, the deferred update of a column that has stopped
template <class T>
struct CocgLastStep {
  MonitorRef monitor;
  const CocgColumn<T>* columns;
  const T* p;
  T* x;
  T alpha{};

  SPARSA_INLINE bool start(int column) {
    alpha = convert<T>(columns[column].alpha);
    return !(alpha == T{}) && !monitor.active(column);
  }
  SPARSA_INLINE void operator()(Cell at) const { x[at.index()] += alpha * p[at.index()]; }
};

}  // namespace sparsa::kernels
