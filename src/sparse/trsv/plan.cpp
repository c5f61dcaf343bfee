#include "sparse/trsv/plan.hpp"

#include "device/dispatch.hpp"
#include "sparse/trsv/kernels/triangular.hpp"

namespace sparsa::detail {

Index first_bad_diagonal(const Matrix& a) {
  return with_scalar(a.dtype, [&]<class T>(T) {
    return reduce(a.device(), {a.rows()}, kernels::FindBadDiagonal<T>{a.ref<T>()}).flagged(0);
  });
}

TriangularPlan::TriangularPlan(const Matrix& a, std::shared_ptr<const Levels> levels,
                               bool unit_diagonal)
    : levels_(std::move(levels)),
      columns_(Buffer::of<int>(a.device(), levels_->entries())),
      values_(a.device(), levels_->entries(), size_of(a.dtype)),
      diagonal_(unit_diagonal ? Buffer() : Buffer(a.device(), a.rows(), size_of(a.dtype))) {
  refresh(a);
}

void TriangularPlan::refresh(const Matrix& a) {
  with_scalar(a.dtype, [&]<class T>(T) {
    sweep(
        a.device(), a.pattern->row_extent(),
        kernels::FillTriangle<T>{a.ref<T>(), levels_->lower(), levels_->order(), levels_->offsets(),
                                 columns_.as<int>(), values_.as<T>(), diagonal_.as<T>()});
  });
}

void TriangularPlan::solve(ConstView b, View x, const void* scale) const {
  with_scalar(x.dtype, [&]<class T>(T) {
    const kernels::CsrRef<T> strict{{levels_->offsets(), columns_.as<int>()}, values_.as<T>()};
    levels_->run(static_cast<int>(x.cols),
                 kernels::Substitute<T>{strict, levels_->order(), diagonal_.as<T>(),
                                        static_cast<const T*>(b.data), static_cast<T*>(x.data),
                                        static_cast<const T*>(scale)});
  });
}

}  // namespace sparsa::detail
