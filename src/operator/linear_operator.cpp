// The public LinearOperator.
#include <sparsa/operator.hpp>

#include "core/message.hpp"
#include "dense/views.hpp"
#include "device/context.hpp"
#include "device/kernels/kernel.hpp"

namespace sparsa {

using detail::fail;

LinearOperator::LinearOperator(Index rows, Dtype dtype, Device device, Function function,
                               bool hermitian)
    : LinearOperator(rows, rows, dtype, device, std::move(function)) {
  hermitian_ = hermitian;
  if (hermitian) adjoint_ = function_;
}

LinearOperator::LinearOperator(Index rows, Index cols, Dtype dtype, Device device,
                               Function function, Function adjoint)
    : rows_(rows), cols_(cols), dtype_(dtype), device_(device) {
  for (const auto& [count, name] : {std::pair{rows, "rows"}, std::pair{cols, "columns"}}) {
    if (count < 0 || count > kernels::largest_int) {
      fail("an operator must have from 0 to 2^31 - 1 ", name, ", not ", count);
    }
  }
  detail::check_scalar_type(dtype, "the operator");
  if (!function) fail("the operator has no function");
  function_ = std::make_shared<const Function>(std::move(function));
  if (adjoint) adjoint_ = std::make_shared<const Function>(std::move(adjoint));
}

LinearOperator LinearOperator::adjoint() const {
  if (!adjoint_) fail("the operator has no adjoint product, y = A^H x, and is not Hermitian");
  LinearOperator result = *this;
  std::swap(result.rows_, result.cols_);
  std::swap(result.function_, result.adjoint_);
  return result;
}

void LinearOperator::apply_into(ConstView x, View y) const {
  if (!function_) fail("this operator was moved from");
  detail::check_view(x, "x");
  if (x.dtype != dtype_) {
    fail<TypeError>("x is ", name_of(x.dtype), " but the operator is ", name_of(dtype_));
  }
  if (x.device != device_) {
    fail("x is on ", x.device.name(), " but the operator is on ", device_.name());
  }
  if (x.rows != cols_) fail("x has ", x.rows, " rows but the operator has ", cols_, " columns");
  detail::check_output(y, "y");
  detail::check_operand(y, "y", x, "x");
  if (y.rows != rows_ || y.cols != x.cols) {
    fail("y is ", detail::shape_text(y), " but the product is ", detail::shape_text(rows_, x.cols));
  }
  if (y.size() == 0) return;
  if (x.size() == 0) return detail::fill(y, 0);

  const detail::StagedInput input(x, detail::is_packed(x) && !detail::overlaps(x, y));
  const detail::StagedOutput output(y, detail::is_packed(y), false);
  detail::on_default_stream(device_, [&] { (*function_)(input.view(), output.view()); });
  output.commit();
}

}  // namespace sparsa
