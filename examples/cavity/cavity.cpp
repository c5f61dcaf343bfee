#include "cavity.hpp"

#include <algorithm>
#include <vector>

namespace cavity {
namespace {

using sparsa::Dtype;
namespace portable = sparsa::portable;

constexpr double viscosity = 0.01;

/// The A of SquaredResidual. It is singular, since a constant pressure moves nothing.
sparsa::Csr pressure_matrix(int n) {
  std::vector<double> values;
  std::vector<int> rows, cols;
  const auto add_face = [&](int a, int b) {
    values.insert(values.end(), {1, 1, -1, -1});
    rows.insert(rows.end(), {a, b, a, b});
    cols.insert(cols.end(), {a, b, b, a});
  };
  for (int cell = 0; cell < n * n; ++cell) {
    if (cell % n > 0) add_face(cell, cell - 1);
    if (cell >= n) add_face(cell, cell - n);
  }
  return sparsa::Csr(sparsa::Coo(n * n, n * n, values, rows, cols));
}

}  // namespace

Cavity::Cavity(int n, sparsa::Device device)
    : n_(n),
      cells_(n * n),
      // Within the limits of stability that viscosity and advection set.
      dt_(0.9 * std::min(1 / (4 * viscosity * n * n), 2 * viscosity)),
      device_(device),
      velocity_(2 * cells_, Dtype::float64, device),
      advected_(2 * cells_, Dtype::float64, device),
      inflow_(cells_, Dtype::float64, device),
      pressure_(cells_, Dtype::float64, device),
      spare_(cells_, Dtype::float64, device) {}

void Cavity::come_to_rest() {
  portable::map(device_, velocity_.size(), Clear{velocity_.data<double>()});
  portable::map(device_, cells_, Clear{pressure_.data<double>()});
}

void Cavity::use_multigrid() {
  multigrid_.emplace(
      pressure_matrix(n_),
      sparsa::SolverOptions{
          .method = "cg", .preconditioner = "amg", .device = device_.name(), .rtol = tolerance});
}

// The kernels and the solve share their buffers, and the device runs them in this order.
Index Cavity::step() {
  const Velocity now = field(velocity_);
  const Velocity advected = field(advected_);
  portable::map(device_, cells_, Advect{now, advected, dt_, viscosity});
  portable::map(device_, cells_, Inflow{advected, inflow_.data<double>()});
  const Index work = multigrid_ ? multigrid_->solve_into(inflow_, pressure_, pressure_).iterations
                                : sweep_to_tolerance();
  portable::map(device_, cells_, Project{advected, pressure_.data<double>(), now});
  return work;
}

Velocity Cavity::field(sparsa::Buffer& buffer) const {
  return {n_, buffer.data<double>(), buffer.data<double>() + cells_};
}

Index Cavity::sweep_to_tolerance() {
  const double* b = inflow_.data<double>();
  const SquaredResidual there{n_, b, pressure_.data<double>()};
  const SquaredResidual back{n_, b, spare_.data<double>()};
  const double goal = tolerance * tolerance * portable::sum(device_, cells_, Square{b});
  Index sweeps = 0;
  while (portable::sum(device_, cells_, there) > goal) {
    // A sum makes the host wait, so it is taken seldom.
    for (int pair = 0; pair < 50; ++pair, sweeps += 2) {
      portable::map(device_, cells_, JacobiSweep{there, spare_.data<double>()});
      portable::map(device_, cells_, JacobiSweep{back, pressure_.data<double>()});
    }
  }
  return sweeps;
}

}  // namespace cavity
