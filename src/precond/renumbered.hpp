// A preconditioner that is made from a renumbered copy of the matrix.
#pragma once

#include <functional>

#include "operator/matrix_operator.hpp"
#include "operator/preconditioner.hpp"
#include "sparse/graph/renumbering.hpp"

namespace sparsa::detail {

/// It takes vectors in the caller's numbering. A method gains more by running in the new one, on
/// `product` and `inner`.
class Renumbered final : public Preconditioner {
 public:
  /// Its argument outlives the result.
  using Make = std::function<std::unique_ptr<Preconditioner>(const Matrix&)>;
  Renumbered(Renumbering numbering, const Matrix& a, const Make& make);

  const Renumbering& numbering() const { return numbering_; }
  Preconditioner& inner() { return *inner_; }
  /// It follows `refresh` and `keep` in place.
  Operator& product();
  /// Without `inner` and the product's plan.
  Index bytes() const { return numbering_.bytes() + a_.values.bytes() + room_.buffer.bytes(); }

  bool refresh(const Matrix& a) override;
  bool keep(const Matrix& a) override;
  void reserve(int columns) override;
  void calibrate(ConstView x) override;
  void apply(ConstView x, View y) override;
  void prepare_adjoint() override { inner_->prepare_adjoint(); }
  void apply_adjoint(ConstView x, View y) override;
  bool capturable() const override { return inner_->capturable(); }

 private:
  void take_values(const Matrix& a);
  /// A packed block of x's shape.
  View room_for(ConstView x) const;

  Renumbering numbering_;
  Matrix a_;
  std::unique_ptr<Preconditioner> inner_;
  std::unique_ptr<MatrixOperator> product_;
  Block room_;
};

}  // namespace sparsa::detail
