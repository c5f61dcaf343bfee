// The public LinearOperator.
#include <sparsa/operator.hpp>

#include "device/message.hpp"
#include "kernels/kernel.hpp"
#include "matrix/views.hpp"

namespace sparsa {

using detail::fail;

LinearOperator::LinearOperator(Index rows, Dtype dtype, Device device, Function function,
                               bool hermitian)
    : rows_(rows), dtype_(dtype), device_(device), hermitian_(hermitian) {
  if (rows < 0 || rows > kernels::largest_int) {
    fail("an operator must have from 0 to 2^31 - 1 rows, not ", rows);
  }
  detail::check_scalar_type(dtype, "the operator");
  if (!function) fail("the operator has no function");
  function_ = std::make_shared<const Function>(std::move(function));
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
  if (x.rows != rows_) fail("x has ", x.rows, " rows but the operator has ", rows_);
  detail::check_output(y, "y");
  detail::check_operand(y, "y", x, "x");
  if (y.rows != x.rows || y.cols != x.cols) {
    fail("y is ", detail::shape_text(y), " but x is ", detail::shape_text(x));
  }
  if (x.size() == 0) return;

  const detail::StagedInput input(x, detail::is_packed(x) && !detail::overlaps(x, y));
  const detail::StagedOutput output(y, detail::is_packed(y), false);
  (*function_)(input.view(), output.view());
  output.commit();
}

}  // namespace sparsa
