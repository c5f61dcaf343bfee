#include "lstsq/bidiagonal.hpp"

#include "dense/combine.hpp"
#include "device/dispatch.hpp"

namespace sparsa::detail {

using kernels::BidiagonalStep;
using kernels::LstsqGauge;
using kernels::MonitorRef;

Bidiagonalization::Bidiagonalization(LstsqProblem& problem, bool scaled, int columns)
    : problem_(problem),
      scaling_(problem.scaling(scaled)),
      columns_(columns),
      u_(problem.a.device(), problem.a.dtype(), problem.a.rows(), columns),
      z_(problem.a.device(), problem.a.dtype(), problem.a.cols(), columns),
      norms_(Buffer::of<double>(problem.a.device(), 3 * Index{columns})),
      gauges_(Buffer::of<LstsqGauge>(problem.a.device(), columns)) {
  if (problem.damp > 0) low_ = make_block();
  problem.a.reserve(columns);
  problem.adjoint.reserve(columns);
}

void Bidiagonalization::load(ConstView top, ConstView low, std::vector<LstsqGauge> gauges) {
  copy_unchecked(top, u_);
  if (low_.buffer) copy_unchecked(low, low_);
  loaded_ = std::move(gauges);
}

std::vector<double> Bidiagonalization::start(MonitorRef monitor, View first) {
  z_.buffer.fill(0);
  send(std::vector(3 * std::size_t(columns_), 1.0), norms_);
  next_v(monitor);

  std::vector<double> alphas = fetch(alpha(), first.device, columns_);
  std::vector<kernels::ColumnFactors> factors;
  for (int c = 0; c < columns_; ++c) {
    loaded_[c].last_alpha = alphas[c];
    factors.push_back({kernels::over(1, alphas[c]), 0});
  }
  send(loaded_, gauges_);
  combine(factors, z_, first);
  return alphas;
}

void Bidiagonalization::advance(MonitorRef monitor) {
  with_scalar(z_.view.dtype, [&]<class T>(T) {
    const double* rest = low_.buffer ? low_norm() : nullptr;
    if (low_.buffer) {
      // low = damp v - alpha low
      const BidiagonalStep<T> step{monitor, alpha(), beta(), nullptr, low_norm(), low_.as<T>()};
      sweep(z_.view.device, extent_of(z_),
            kernels::TakeProduct<BidiagonalStep<T>>{step, z_.as<T>(), problem_.damp}, Reducer{});
    }
    // u = A v - alpha u;  beta = |(u, low)|
    problem_.a.multiply(z_, BidiagonalStep<T>{monitor, alpha(), beta(), rest, beta(), u_.as<T>()});
  });
  next_v(monitor);
}

void Bidiagonalization::next_v(MonitorRef monitor) {
  with_scalar(z_.view.dtype, [&]<class T>(T) {
    // v = A^H u + damp low - beta v;  alpha = |v|
    problem_.adjoint.multiply(
        u_, BidiagonalStep<T>{monitor, beta(), alpha(), nullptr, alpha(), z_.as<T>(), scaling_,
                              low_.as<T>(), problem_.damp});
  });
}

kernels::BidiagonalRef Bidiagonalization::ref(MonitorRef monitor) const {
  return {monitor, alpha(), beta(), gauges_.as<LstsqGauge>(), scaling_};
}

std::vector<LstsqGauge> Bidiagonalization::fetch_gauges() const {
  return fetch(gauges_.as<LstsqGauge>(), gauges_.device(), columns_);
}

}  // namespace sparsa::detail
