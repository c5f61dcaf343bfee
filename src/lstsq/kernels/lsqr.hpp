// The scalars and vectors of LSQR, with the names of Paige and Saunders (1982).
#pragma once

#include "lstsq/kernels/bidiagonal.hpp"

namespace sparsa::kernels {

/// For one column, with their first values if beta_1 is 1.
struct LsqrScalars {
  double rho_bar;
  double phi_bar = 1;
  double rho = 0;
  /// The sum of |w / rho|^2 so far.
  double directions = 0;
  /// The factors of the update.
  double step = 0;
  double of_w = 0;
};

/// The rotation of one iteration, and the estimates that it gives.
struct LsqrRotate {
  BidiagonalRef process;
  LsqrScalars* scalars;

  SPARSA_INLINE void operator()(Index column) const {
    if (!process.monitor.active(static_cast<int>(column))) return;
    LsqrScalars& now = scalars[column];
    const double alpha = process.alpha[column];
    const double beta = process.beta[column];

    now.rho = ::hypot(now.rho_bar, beta);
    const double c = over(now.rho_bar, now.rho);
    const double s = over(beta, now.rho);
    const double theta = s * alpha;
    const double phi = c * now.phi_bar;
    now.rho_bar = -c * alpha;
    now.phi_bar *= s;
    now.step = over(phi, now.rho);
    now.of_w = over(theta, now.rho);

    LstsqGauge& gauge = process.gauges[column];
    gauge.extend(beta, alpha);
    gauge.inverse.extend(now.rho, theta);
    gauge.residual = now.phi_bar;
    gauge.normal = now.phi_bar * alpha * ::fabs(c);
  }
};

/// x += step w;  w = v - of_w w;  then |x|, the condition number, and the stop test
template <class T>
struct LsqrUpdate {
  using Totals = TotalsOf<2>;
  BidiagonalRef process;
  LsqrScalars* scalars;
  const T* z;
  T* w;
  T* x;
  /// Unless it is null, it gathers |w / rho|^2: the diagonal of the inverse of A^H A, from below.
  double* variances;
  Real<T> step = 0;
  Real<T> of_w = 0;
  Real<T> of_z = 0;
  double over_rho = 0;

  SPARSA_INLINE bool start(int column) {
    step = static_cast<Real<T>>(scalars[column].step);
    of_w = static_cast<Real<T>>(scalars[column].of_w);
    of_z = static_cast<Real<T>>(over(1, process.alpha[column]));
    over_rho = over(1, scalars[column].rho);
    return process.monitor.active(column);
  }

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index i = at.index();
    const T direction = w[i];
    const T iterate = x[i] + step * direction;
    const T new_w = of_z * z[i] - of_w * direction;
    totals.add(0, process.d.unscaled_square(at.row, iterate));
    totals.add(1, process.d.unscaled_square(at.row, direction));
    x[i] = iterate;
    w[i] = new_w;
    if (variances != nullptr) variances[i] += squared(over_rho * widen(direction));
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    LstsqGauge& gauge = process.gauges[column];
    scalars[column].directions += over_rho * over_rho * totals.value[1];
    gauge.condition = gauge.norm_a * ::sqrt(scalars[column].directions);
    process.judge(column, ::sqrt(totals.value[0]), epsilon<T>);
  }
};

}  // namespace sparsa::kernels
