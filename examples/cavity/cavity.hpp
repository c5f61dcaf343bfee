// Flow in a unit square whose lid slides, at Reynolds number 100, by the projection method.
#pragma once

#include <optional>
#include <sparsa/buffer.hpp>
#include <sparsa/solver.hpp>

#include "kernels.hpp"

namespace cavity {

/// Either way of finding the pressure starts from the last, and ends at |b - A p| <= this |b|.
inline constexpr double tolerance = 1e-6;

class Cavity {
 public:
  /// At rest, with n x n cells.
  Cavity(int n, sparsa::Device device);

  void come_to_rest();
  /// Replaces the Jacobi sweeps from now on.
  void use_multigrid();
  /// Returns the sweeps or iterations that the pressure took.
  Index step();

  double dt() const { return dt_; }
  /// All of u, then all of v.
  const sparsa::Buffer& velocity() const { return velocity_; }

 private:
  Velocity field(sparsa::Buffer& buffer) const;
  Index sweep_to_tolerance();

  int n_;
  Index cells_;
  double dt_;
  sparsa::Device device_;
  sparsa::Buffer velocity_, advected_, inflow_, pressure_, spare_;
  std::optional<sparsa::Solver> multigrid_;
};

}  // namespace cavity
