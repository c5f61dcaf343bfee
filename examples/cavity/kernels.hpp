// The simulation's own kernels. Each takes one cell of an n x n grid, numbered row by row from the
// bottom. A cell holds its pressure, u on its left face and v on its lower face.
#pragma once

#include <sparsa/portable.hpp>

namespace cavity {

using sparsa::Index;

/// A velocity field, continued past the walls so that the fluid sticks to them. The lid's speed
/// is 1.
struct Velocity {
  int n;
  double* us;
  double* vs;

  SPARSA_PORTABLE double u(int i, int j) const {
    if (i == n) return 0;
    if (j < 0) return -us[i];
    return j == n ? 2 - us[(n - 1) * n + i] : us[j * n + i];
  }
  SPARSA_PORTABLE double v(int i, int j) const {
    if (j == n) return 0;
    if (i < 0) return -vs[j * n];
    return i == n ? -vs[j * n + n - 1] : vs[j * n + i];
  }
};

/// One explicit step of advection and viscosity, by central differences.
struct Advect {
  Velocity now;
  Velocity next;
  double dt;
  double viscosity;

  SPARSA_PORTABLE void operator()(Index cell) const {
    const int n = now.n;
    const int i = static_cast<int>(cell) % n;
    const int j = static_cast<int>(cell) / n;
    if (i > 0) {
      const double outflow = uu(i, j) - uu(i - 1, j) + uv(i, j + 1) - uv(i, j);
      const double around = now.u(i - 1, j) + now.u(i + 1, j) + now.u(i, j - 1) + now.u(i, j + 1);
      next.us[cell] = advanced(now.u(i, j), outflow, around);
    }
    if (j > 0) {
      const double outflow = vv(i, j) - vv(i, j - 1) + uv(i + 1, j) - uv(i, j);
      const double around = now.v(i - 1, j) + now.v(i + 1, j) + now.v(i, j - 1) + now.v(i, j + 1);
      next.vs[cell] = advanced(now.v(i, j), outflow, around);
    }
  }

  SPARSA_PORTABLE double advanced(double value, double outflow, double around) const {
    return value + dt * now.n * (viscosity * now.n * (around - 4 * value) - outflow);
  }

  // Fluxes of momentum: uu and vv at a cell's centre, uv at its lower left corner.
  SPARSA_PORTABLE double uu(int i, int j) const {
    const double u = (now.u(i, j) + now.u(i + 1, j)) / 2;
    return u * u;
  }
  SPARSA_PORTABLE double vv(int i, int j) const {
    const double v = (now.v(i, j) + now.v(i, j + 1)) / 2;
    return v * v;
  }
  SPARSA_PORTABLE double uv(int i, int j) const {
    return (now.u(i, j - 1) + now.u(i, j)) * (now.v(i - 1, j) + now.v(i, j)) / 4;
  }
};

/// The right-hand side for the pressure: what flows into each cell.
struct Inflow {
  Velocity flow;
  double* b;

  SPARSA_PORTABLE void operator()(Index cell) const {
    const int i = static_cast<int>(cell) % flow.n;
    const int j = static_cast<int>(cell) / flow.n;
    b[cell] = flow.u(i, j) - flow.u(i + 1, j) + flow.v(i, j) - flow.v(i, j + 1);
  }
};

/// The square of an element of b - A p, where A p sums a cell's excess over its neighbours.
struct SquaredResidual {
  int n;
  const double* b;
  const double* p;

  SPARSA_PORTABLE double residual(Index cell) const {
    const int i = static_cast<int>(cell) % n;
    const int j = static_cast<int>(cell) / n;
    const double around = p[cell - (i > 0)] + p[cell + (i < n - 1)] + p[cell - n * (j > 0)] +
                          p[cell + n * (j < n - 1)];
    return b[cell] + around - 4 * p[cell];
  }
  SPARSA_PORTABLE double operator()(Index cell) const { return residual(cell) * residual(cell); }
};

struct JacobiSweep {
  SquaredResidual system;
  double* next;

  SPARSA_PORTABLE void operator()(Index cell) const {
    next[cell] = system.p[cell] + system.residual(cell) / 4;
  }
};

/// Takes away the pressure's gradient, which leaves a flow without sources.
struct Project {
  Velocity from;
  const double* p;
  Velocity to;

  SPARSA_PORTABLE void operator()(Index cell) const {
    const int n = from.n;
    if (static_cast<int>(cell) % n > 0) to.us[cell] = from.us[cell] - (p[cell] - p[cell - 1]);
    if (cell >= n) to.vs[cell] = from.vs[cell] - (p[cell] - p[cell - n]);
  }
};

struct Square {
  const double* x;
  SPARSA_PORTABLE double operator()(Index i) const { return x[i] * x[i]; }
};

struct Clear {
  double* x;
  SPARSA_PORTABLE void operator()(Index i) const { x[i] = 0; }
};

SPARSA_GPU_KERNELS(Advect, Inflow, SquaredResidual, JacobiSweep, Project, Square, Clear);

}  // namespace cavity
