// An operator that is made from a matrix, to stand for its inverse.
#pragma once

#include <exception>

#include "operator/operator.hpp"
#include "sparse/matrix.hpp"

namespace sparsa::detail {

/// Thrown by a refresh, on all ranks at the same point, for values that the preconditioner's
/// structure does not suit. It must then be made anew.
struct Outdated : std::exception {};

class Preconditioner : public Operator {
 public:
  /// Follows the matrix's new values. Returns true if it did so in place; otherwise a captured
  /// graph is invalid, and `reserve` must be called again.
  virtual bool refresh(const Matrix& a) = 0;

  /// The same, but any multigrid in it stays as it is.
  virtual bool keep(const Matrix& a) { return refresh(a); }

  /// Whether the set-up found that the matrix is singular, and left out the null space. It then
  /// resolves all other modes.
  virtual bool shows_null_space() const { return false; }

  /// Makes what `apply_adjoint` needs from the present set-up; it works in place if the refresh
  /// did. `reserve` must follow the first call. It is not called on a preconditioner that was built
  /// for a Hermitian matrix.
  virtual void prepare_adjoint() {}
  /// y = M^H x. One that is not always Hermitian overrides this.
  virtual void apply_adjoint(ConstView x, View y) { apply(x, y); }
};

/// M^H, for a preconditioner M that outlives it and has had its `prepare_adjoint`.
class AdjointOf final : public Operator {
 public:
  AdjointOf(Preconditioner& inner, Dtype dtype) : inner_(inner), real_(!is_complex(dtype)) {}

  void reserve(int columns) override { inner_.reserve(columns); }
  void calibrate(ConstView x) override { inner_.calibrate(x); }
  void apply(ConstView x, View y) override { inner_.apply_adjoint(x, y); }
  const void* diagonal() const override { return real_ ? inner_.diagonal() : nullptr; }
  bool capturable() const override { return inner_.capturable(); }

 private:
  Preconditioner& inner_;
  bool real_;
};

}  // namespace sparsa::detail
