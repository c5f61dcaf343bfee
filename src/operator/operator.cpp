#include "operator/operator.hpp"

#include "device/dispatch.hpp"
#include "operator/kernels/add_blocks.hpp"

namespace sparsa::detail {

void Operator::apply_dots(ConstView x, View y, ConstView w, kernels::Dots* dots,
                          const Reducer& reducer) {
  apply(x, y);
  with_scalar(y.dtype, [&]<class T>(T) {
    sweep(y.device, extent_of(y), kernels::DotProducts<T>{{elements<T>(w), dots}, elements<T>(y)},
          reducer);
  });
}

void Operator::precondition(ConstView r, View z, ConstView q, kernels::CgDots* dots,
                            const Reducer& reducer) {
  apply(r, z);
  with_scalar(z.dtype, [&]<class T>(T) {
    sweep(z.device, extent_of(z),
          kernels::CgDotProducts<T>{{elements<T>(r), elements<T>(q), dots}, elements<T>(z)},
          reducer);
  });
}

void copy_block(ConstView x, View y) {
  ConstView zero = x;
  zero.data = nullptr;
  add_blocks(x, 0, zero, y);
}

void add_blocks(ConstView x, double factor, ConstView y, View z) {
  with_scalar(z.dtype, [&]<class T>(T) {
    map(z.device, z.size(),
        kernels::AddBlocks<T>{elements<T>(x), static_cast<kernels::Real<T>>(factor), elements<T>(y),
                              elements<T>(z)});
  });
}

}  // namespace sparsa::detail
