#include "precond/jacobi.hpp"

#include "analysis/kernels/analysis.hpp"
#include "device/dispatch.hpp"
#include "precond/kernels/blocks.hpp"

namespace sparsa::detail {

Jacobi::Jacobi(const Block& diagonal)
    : diagonal_(diagonal), inverse_(diagonal.view.device, diagonal.view.dtype, diagonal.view.rows) {
  invert();
}

bool Jacobi::refresh(const Matrix& /*a*/) {
  invert();
  return true;
}

void Jacobi::invert() {
  with_scalar(inverse_.view.dtype, [&]<class T>(T) {
    map(inverse_.view.device, inverse_.view.rows,
        kernels::Reciprocals<T>{diagonal_.as<T>(), inverse_.as<T>()});
  });
}

void Jacobi::apply(ConstView x, View y) {
  with_scalar(y.dtype, [&]<class T>(T) {
    sweep(y.device, extent_of(y),
          kernels::ScaleByDiagonal<T>{inverse_.as<T>(), elements<T>(x), elements<T>(y)});
  });
}

void Jacobi::apply_adjoint(ConstView x, View y) {
  with_scalar(y.dtype, [&]<class T>(T) {
    sweep(y.device, extent_of(y),
          kernels::ApplyJacobiBlocks<T>{inverse_.as<T>(), static_cast<int>(y.rows), 1, true,
                                        elements<T>(x), elements<T>(y)});
  });
}

}  // namespace sparsa::detail
