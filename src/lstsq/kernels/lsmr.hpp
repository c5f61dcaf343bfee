// The scalars and vectors of LSMR, with the names of Fong and Saunders (2011).
#pragma once

#include "lstsq/kernels/bidiagonal.hpp"

namespace sparsa::kernels {

/// For one column, with their first values if beta_1 is 1.
struct LsmrScalars {
  double alpha_bar;
  double zeta_bar;
  double zeta = 0;
  double rho = 1;
  double rho_bar = 1;
  double c_bar = 1;
  double s_bar = 0;
  /// For the norm of the residual.
  double beta_dot_dot = 1;
  double beta_dot = 0;
  double rho_dot = 1;
  double tau_tilde = 0;
  double theta_tilde = 0;
  /// The extremes of rho_bar so far.
  double most = 0;
  double least = HUGE_VAL;
  /// The factors of the update.
  double of_h_bar = 0;
  double step = 0;
  double of_h = 0;
};

/// The rotations of one iteration, and the estimates that they give.
struct LsmrRotate {
  BidiagonalRef process;
  LsmrScalars* scalars;

  SPARSA_INLINE void operator()(Index column) const {
    if (!process.monitor.active(static_cast<int>(column))) return;
    const LsmrScalars old = scalars[column];
    LsmrScalars now = old;
    const double alpha = process.alpha[column];
    const double beta = process.beta[column];

    // P_k
    now.rho = ::hypot(old.alpha_bar, beta);
    const double c = over(old.alpha_bar, now.rho);
    const double s = over(beta, now.rho);
    const double theta = s * alpha;
    now.alpha_bar = c * alpha;

    // Pbar_k
    const double theta_bar = old.s_bar * now.rho;
    const double corner = old.c_bar * now.rho;
    now.rho_bar = ::hypot(corner, theta);
    now.c_bar = over(corner, now.rho_bar);
    now.s_bar = over(theta, now.rho_bar);
    now.zeta = now.c_bar * old.zeta_bar;
    now.zeta_bar = -now.s_bar * old.zeta_bar;

    now.of_h_bar = over(theta_bar * now.rho, old.rho * old.rho_bar);
    now.step = over(now.zeta, now.rho * now.rho_bar);
    now.of_h = over(theta, now.rho);

    // Ptilde_k-1, and the forward substitution that gives |r|
    const double rho_tilde = ::hypot(old.rho_dot, theta_bar);
    const double c_tilde = over(old.rho_dot, rho_tilde);
    const double s_tilde = over(theta_bar, rho_tilde);
    now.theta_tilde = s_tilde * now.rho_bar;
    now.rho_dot = c_tilde * now.rho_bar;
    now.beta_dot = c_tilde * c * old.beta_dot_dot - s_tilde * old.beta_dot;
    now.beta_dot_dot = -s * old.beta_dot_dot;
    now.tau_tilde = over(old.zeta - old.theta_tilde * old.tau_tilde, rho_tilde);
    const double tau_dot = over(now.zeta - now.theta_tilde * now.tau_tilde, now.rho_dot);

    now.most = larger(old.most, now.rho_bar);
    now.least = smaller(old.least, now.rho_bar);
    scalars[column] = now;
    LstsqGauge& gauge = process.gauges[column];
    gauge.extend(beta, alpha);
    gauge.inverse.extend(now.rho, theta);
    gauge.residual = ::hypot(now.beta_dot - tau_dot, now.beta_dot_dot);
    gauge.normal = ::fabs(now.zeta_bar);
    gauge.condition = over(larger(old.most, corner), smaller(old.least, corner));
  }
};

/// hbar = h - of_h_bar hbar;  x += step hbar;  h = v - of_h h;  then |x|, and the stop test
template <class T>
struct LsmrUpdate {
  using Totals = TotalsOf<1>;
  BidiagonalRef process;
  const LsmrScalars* scalars;
  const T* z;
  T* h;
  T* h_bar;
  T* x;
  Real<T> of_h_bar = 0;
  Real<T> step = 0;
  Real<T> of_h = 0;
  Real<T> of_z = 0;

  SPARSA_INLINE bool start(int column) {
    of_h_bar = static_cast<Real<T>>(scalars[column].of_h_bar);
    step = static_cast<Real<T>>(scalars[column].step);
    of_h = static_cast<Real<T>>(scalars[column].of_h);
    of_z = static_cast<Real<T>>(over(1, process.alpha[column]));
    return process.monitor.active(column);
  }

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index i = at.index();
    const T old_h = h[i];
    const T direction = old_h - of_h_bar * h_bar[i];
    const T iterate = x[i] + step * direction;
    const T new_h = of_z * z[i] - of_h * old_h;
    totals.add(0, process.d.unscaled_square(at.row, iterate));
    h_bar[i] = direction;
    x[i] = iterate;
    h[i] = new_h;
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    process.judge(column, ::sqrt(totals.value[0]), epsilon<T>);
  }
};

}  // namespace sparsa::kernels
