#include "operator/given_operator.hpp"

#include "core/message.hpp"
#include "dense/kernels/random.hpp"
#include "dense/views.hpp"
#include "device/dispatch.hpp"

namespace sparsa::detail {

void check_square(const LinearOperator& a, const char* name) {
  if (a.rows() != a.cols()) fail(name, " must be square, not ", shape_text(a.rows(), a.cols()));
}

void GivenOperator::prepare_adjoint() {
  if (given_.has_adjoint()) return;
  fail("solving with the transpose or adjoint needs the adjoint of the preconditioner, and the ",
       "given one has none; name a preconditioner instead");
}

Matrix stand_in_for(const LinearOperator& a) {
  check_square(a, "the operator");
  const Buffer offsets = Buffer::of<Index>(a.device(), a.rows() + 1).fill(0);
  return allocate_values(
      make_pattern(a.rows(), a.rows(), 0, offsets, Buffer::of<int>(a.device(), 0)), a.dtype());
}

double sign_of(Operator& a, const Matrix& shape, const Reducer& reducer) {
  const Block v(shape.device(), shape.dtype, shape.rows());
  const Block product(shape.device(), shape.dtype, shape.rows());
  const Buffer dots = Buffer::of<kernels::Dots>(shape.device(), 1);
  fill(v, 1);
  with_scalar(shape.dtype, [&]<class T>(T) {
    sweep(shape.device(), extent_of(v), kernels::MixSigns<T>{v.as<T>(), v.as<T>()});
  });
  a.apply_dots(v, product, v, dots.as<kernels::Dots>(), reducer);
  return fetch(dots.as<kernels::Dots>(), shape.device()).wy.re < 0 ? -1 : 1;
}

}  // namespace sparsa::detail
