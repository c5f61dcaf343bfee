// A caller's operator, as the methods see one.
#pragma once

#include <sparsa/operator.hpp>

#include "operator/preconditioner.hpp"

namespace sparsa::detail {

class GivenOperator final : public Preconditioner {
 public:
  explicit GivenOperator(LinearOperator given) : given_(std::move(given)) {}

  bool refresh(const Matrix& /*a*/) override { return true; }
  void apply(ConstView x, View y) override { given_.apply_into(x, y); }
  /// Throws ValueError if it has none.
  void prepare_adjoint() override;
  void apply_adjoint(ConstView x, View y) override { given_.adjoint().apply_into(x, y); }
  bool capturable() const override { return false; }

 private:
  LinearOperator given_;
};

void check_square(const LinearOperator& a, const char* name);

/// A matrix without entries, which gives the operator's size, type and device to code that asks.
/// Throws ValueError unless it is square.
Matrix stand_in_for(const LinearOperator& a);

/// 1, or -1 if <v, A v> is negative for a vector v of mixed signs. `shape` gives the size and kind.
double sign_of(Operator& a, const Matrix& shape, const Reducer& reducer);

}  // namespace sparsa::detail
