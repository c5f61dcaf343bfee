// Algebraic multigrid as a preconditioner: one V-cycle from a zero guess.
#pragma once

#include <memory>
#include <sparsa/hierarchy.hpp>

#include "operator/preconditioner.hpp"
#include "precond/amg/settings.hpp"

namespace sparsa::detail {

/// It keeps its own copy of the matrix, so it stays one fixed operator until it is refreshed. It is
/// Hermitian if the matrix is, and has the sign of the diagonal. A Dirichlet row, which stores only
/// zeros beside its diagonal, is cut off from the rest: where r is zero in it, so is M r.
///
/// With a halo in its settings, all calls but `reserve` are collective, and it has no adjoint.
class Multigrid final : public Preconditioner {
 public:
  /// The matrix is square and finite, with no zero on its diagonal.
  Multigrid(const Matrix& a, AmgSettings settings);
  ~Multigrid() override;

  /// Keeps the interpolation and recomputes the rest. After a MemoryError it must be discarded.
  bool refresh(const Matrix& a) override;
  bool keep(const Matrix& /*a*/) override { return true; }
  /// Whether the cycle is in single precision, and the settings leave that open.
  bool may_promote() const;
  /// Moves a cycle in single precision to double; false if it was there already. Captured graphs of
  /// it become invalid, and `reserve` must be called again.
  bool promote(const Matrix& a);
  Hierarchy describe() const;
  /// The coarse modes that it takes for null vectors, and so leaves uncorrected.
  Index dropped_modes() const;

  void reserve(int columns) override;
  void calibrate(ConstView r) override;
  void apply(ConstView r, View z) override;
  bool capturable_in_parts() const override { return true; }
  void prepare_adjoint() override;
  void apply_adjoint(ConstView r, View z) override;
  void precondition(ConstView r, View z, ConstView q, kernels::CgDots* dots,
                    const Reducer& reducer) override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sparsa::detail
