// The matrix of a system as an operator, however it is held.
#pragma once

#include <optional>
#include <sparsa/operator.hpp>

#include "comm/division.hpp"
#include "operator/preconditioner.hpp"

namespace sparsa::detail {

/// Whether products read a copy of the matrix that is laid out for speed, or the matrix itself.
enum class Storage { copy, shared };

/// The caller's `product` if there is one; else the matrix, which is divided if there is a halo.
std::unique_ptr<Operator> make_product(const Matrix& a,
                                       const std::optional<LinearOperator>& product,
                                       const HaloPtr& halo, Storage storage = Storage::copy);

/// Has what that made take up the values of `a`, if it was made on those very ones and they have
/// been overwritten. Otherwise it returns false.
bool refresh_product(Operator& product, const Matrix& a);

/// Such a product that stays one object as the values change, and has an adjoint.
class SystemOperator final : public Preconditioner {
 public:
  SystemOperator(const Matrix& a, std::optional<LinearOperator> product, HaloPtr halo,
                 Storage storage = Storage::copy);

  bool refresh(const Matrix& a) override;
  void reserve(int columns) override;
  void apply(ConstView x, View y) override { forward_->apply(x, y); }
  void apply_dots(ConstView x, View y, ConstView w, kernels::Dots* dots,
                  const Reducer& reducer) override {
    forward_->apply_dots(x, y, w, dots, reducer);
  }
  void prepare_adjoint() override;
  void apply_adjoint(ConstView x, View y) override { adjoint_->apply(x, y); }
  bool capturable() const override { return forward_->capturable(); }

 private:
  Matrix a_;
  std::optional<LinearOperator> product_;
  HaloPtr halo_;
  Storage storage_;
  std::unique_ptr<Operator> forward_;
  Matrix transposed_;
  std::unique_ptr<Operator> adjoint_;
};

}  // namespace sparsa::detail
