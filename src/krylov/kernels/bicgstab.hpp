// The vector work of BiCGSTAB. The half-step residual s takes the place of r. With a diagonal
// preconditioner d, only d p is stored of the direction; otherwise d is null.
#pragma once

#include "analysis/kernels/analysis.hpp"
#include "device/kernels/elementwise.hpp"
#include "krylov/kernels/monitor.hpp"

namespace sparsa::kernels {

struct BicgstabColumn {
  /// <shadow, r>
  Complex<double> rho;
  Complex<double> alpha;
  Complex<double> omega;
  Complex<double> beta;
  /// The squared norms of the shadow residual and of the latest residual.
  double shadow;
  double rr;
  /// Whether it stopped at the half step, before x had taken that.
  bool owes_half_step;
};

/// p = d r, x = 0, and the shadow residual: r at first, but noise in a later run, so that a
/// breakdown does not come again
template <class T>
struct BicgstabStart {
  using Totals = TotalsOf<4>;
  MonitorRef monitor;
  BicgstabColumn* columns;
  const T* d;
  const T* r;
  T* shadow;
  T* p;
  T* x;
  Index seed = 0;

  SPARSA_INLINE bool start(int column) {
    seed = monitor.columns[column].iterations;
    return true;
  }

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index i = at.index();
    const T residual = r[i];
    const T w = seed == 0 ? residual : convert<T>(token_of(seed << 32 | at.row) * 0x1p-19 - 1);
    const Wide<T> term = conjugate(widen(w)) * widen(residual);
    totals.add(0, squared(residual));
    totals.add(1, real_part(term));
    totals.add(2, imag_part(term));
    totals.add(3, squared(w));
    shadow[i] = w;
    p[i] = d != nullptr ? d[at.row] * residual : residual;
    x[i] = T{};
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    columns[column] = {
        {totals.value[1], totals.value[2]}, {}, {}, {}, totals.value[3], totals.value[0], false};
  }
};

/// alpha = rho / <shadow, v>;  s = r - alpha v;  z = d s;  then <s, s>, and the stop test
template <class T>
struct BicgstabHalfStep {
  using Totals = TotalsOf<1>;
  MonitorRef monitor;
  BicgstabColumn* columns;
  const Dots* v_dots;
  const T* d;
  const T* v;
  T* r;
  T* z;
  T alpha{};

  SPARSA_INLINE bool start(int column) {
    const Dots dots = v_dots[column];
    const Complex<double> step = columns[column].rho * reciprocal(dots.wy);
    // The pivot is as good as zero if the step would leave no digit of r.
    const bool sound =
        magnitude(step) * ::sqrt(dots.yy) < 0.1 / epsilon<T> * ::sqrt(columns[column].rr);
    alpha = sound ? convert<T>(step) : T{};
    return monitor.active(column);
  }

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index i = at.index();
    const T s = r[i] - alpha * v[i];
    totals.add(0, squared(s));
    if (d != nullptr) z[i] = d[at.row] * s;
    r[i] = s;
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    BicgstabColumn& state = columns[column];
    state.alpha = convert<Complex<double>>(alpha);
    state.rr = totals.value[0];
    if (alpha == T{}) {
      monitor.record_breakdown(column, state.rr);
    } else if (state.rr <= monitor.columns[column].target) {
      state.owes_half_step = true;
      monitor.record(column, state.rr);
    }
  }
};

/// omega = <t, s> / <t, t>;  x += alpha y + omega z;  r = s - omega t;  then <r, r>, the new rho,
/// and the stop test
template <class T>
struct BicgstabFullStep {
  using Totals = TotalsOf<complex_type<T> ? 3 : 2>;
  /// Where t is nearly orthogonal to s, the best omega is so small that rho loses its digits. It is
  /// raised to what this cosine would give (Sleijpen and van der Vorst, 1995). A larger one
  /// multiplies the iterations on ill-conditioned matrices, where the cosine is always small.
  static constexpr double least_cosine = 0.01;
  MonitorRef monitor;
  BicgstabColumn* columns;
  const Dots* t_dots;
  const T* shadow;
  const T* y;
  const T* z;
  const T* t;
  T* r;
  T* x;
  T alpha{};
  T omega{};

  SPARSA_INLINE bool start(int column) {
    const Dots dots = t_dots[column];
    const double size = magnitude(dots.wy);
    const double least = least_cosine * ::sqrt(columns[column].rr) * ::sqrt(dots.yy);
    const Complex<double> phase = size > 0 ? 1 / size * conjugate(dots.wy) : Complex<double>{1, 0};
    alpha = convert<T>(columns[column].alpha);
    omega = dots.yy > 0 ? convert<T>(larger(size, least) / dots.yy * phase) : T{};
    return monitor.active(column);
  }

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index i = at.index();
    const T iterate = x[i] + alpha * y[i] + omega * z[i];
    const T residual = r[i] - omega * t[i];
    const Wide<T> term = conjugate(widen(shadow[i])) * widen(residual);
    totals.add(0, squared(residual));
    totals.add(1, real_part(term));
    if constexpr (complex_type<T>) totals.add(2, term.im);
    x[i] = iterate;
    r[i] = residual;
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    BicgstabColumn& state = columns[column];
    const Complex<double> rho{totals.value[1],
                              complex_type<T> ? totals.value[Totals::count - 1] : 0};
    state.rr = totals.value[0];
    const double negligible = epsilon<T> * epsilon<T> * ::sqrt(state.shadow) * ::sqrt(state.rr);
    if (omega == T{} || magnitude(rho) <= negligible)
      return monitor.record_breakdown(column, state.rr);
    state.omega = convert<Complex<double>>(omega);
    state.beta = rho * reciprocal(state.rho) * (state.alpha * reciprocal(state.omega));
    state.rho = rho;
    monitor.record(column, state.rr);
  }
};

/// p = beta p + d (r - beta omega v)
template <class T>
struct BicgstabDirection {
  MonitorRef monitor;
  const BicgstabColumn* columns;
  const T* d;
  const T* r;
  const T* v;
  T* p;
  T beta{};
  T beta_omega{};

  SPARSA_INLINE bool start(int column) {
    beta = convert<T>(columns[column].beta);
    beta_omega = convert<T>(columns[column].beta * columns[column].omega);
    return monitor.active(column);
  }

  SPARSA_INLINE void operator()(Cell at) const {
    const Index i = at.index();
    const T fresh = r[i] - beta_omega * v[i];
    p[i] = beta * p[i] + (d != nullptr ? d[at.row] * fresh : fresh);
  }
};

/// x += alpha y, in the columns that stopped at the half step
template <class T>
struct BicgstabLastStep {
  const BicgstabColumn* columns;
  const T* y;
  T* x;
  T alpha{};

  SPARSA_INLINE bool start(int column) {
    alpha = convert<T>(columns[column].alpha);
    return columns[column].owes_half_step;
  }
  SPARSA_INLINE void operator()(Cell at) const { x[at.index()] += alpha * y[at.index()]; }
};

}  // namespace sparsa::kernels
