// The Golub-Kahan process, on which LSMR and LSQR are built:
//   beta_k+1 u_k+1 = A v_k - alpha_k u_k,   alpha_k+1 v_k+1 = A^H u_k+1 - beta_k+1 v_k.
// A has damp I under it, so the methods need not know of damping, and it holds for any scaling and
// any starting guess.
#pragma once

#include "krylov/method.hpp"
#include "lstsq/problem.hpp"

namespace sparsa::detail {

class Bidiagonalization {
 public:
  Bidiagonalization(LstsqProblem& problem, bool scaled, int columns);

  /// Takes the first residuals, of norm 1, as their parts beside A and beside damp I.
  void load(ConstView top, ConstView low, std::vector<kernels::LstsqGauge> gauges);
  /// Makes v_1, and copies it to `first`. Returns alpha_1 for each column.
  std::vector<double> start(kernels::MonitorRef monitor, View first);
  /// Only launches work.
  void advance(kernels::MonitorRef monitor);

  kernels::BidiagonalRef ref(kernels::MonitorRef monitor) const;
  std::vector<kernels::LstsqGauge> fetch_gauges() const;
  View u() const { return u_; }
  /// alpha D v.
  View z() const { return z_; }
  Block make_block() const { return {z_.view.device, z_.view.dtype, z_.view.rows, z_.view.cols}; }

 private:
  void next_v(kernels::MonitorRef monitor);
  double* alpha() const { return norms_.as<double>(); }
  double* beta() const { return alpha() + columns_; }
  double* low_norm() const { return beta() + columns_; }

  LstsqProblem& problem_;
  kernels::ColumnScaling scaling_;
  int columns_;
  Block u_;
  /// u's part beside damp I, if there is damping.
  Block low_;
  Block z_;
  Buffer norms_;
  Buffer gauges_;
  std::vector<kernels::LstsqGauge> loaded_;
};

template <class T>
void send(const std::vector<T>& elements, const Buffer& to) {
  copy_bytes(to.as(), to.device(), elements.data(), Device(),
             std::ssize(elements) * Index{sizeof(T)});
}

/// They solve for `system.x` from zero, and the process outlives them.
std::unique_ptr<Method> make_lsmr(const System& system, Bidiagonalization& process);
/// `variances` is null, or a packed array of x's shape that LsqrUpdate adds to.
std::unique_ptr<Method> make_lsqr(const System& system, Bidiagonalization& process,
                                  double* variances);

}  // namespace sparsa::detail
