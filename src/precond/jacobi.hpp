// The inverse of the diagonal.
#pragma once

#include "dense/views.hpp"
#include "operator/preconditioner.hpp"

namespace sparsa::detail {

class Jacobi final : public Preconditioner {
 public:
  /// The diagonal outlives this, and is read again by `refresh`. A zero in it gives zero.
  explicit Jacobi(const Block& diagonal);

  bool refresh(const Matrix& a) override;
  void apply(ConstView x, View y) override;
  void apply_adjoint(ConstView x, View y) override;
  const void* diagonal() const override { return inverse_.view.data; }

 private:
  void invert();

  const Block& diagonal_;
  Block inverse_;
};

}  // namespace sparsa::detail
