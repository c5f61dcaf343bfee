#include "matrix/matrix_operator.hpp"

#include "device/dispatch.hpp"

namespace sparsa::detail {

void MatrixOperator::reserve(int columns) {
  if (columns <= reserved_) return;
  scratch_ = plan_.make_scratch(columns);
  reserved_ = columns;
}

void MatrixOperator::apply_dots(ConstView x, View y, ConstView w, kernels::Dots* dots,
                                const Reducer& reducer) {
  with_scalar(y.dtype, [&]<class T>(T) {
    const kernels::DotsStep<T> step{{elements<T>(w), dots}, elements<T>(y)};
    plan_.multiply<T>(elements<T>(x), static_cast<int>(x.cols), step, scratch_, reducer);
  });
}

}  // namespace sparsa::detail
