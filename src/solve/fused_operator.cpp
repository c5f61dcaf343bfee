#include "solve/fused_operator.hpp"

#include <sparsa/algebra.hpp>

#include "analysis/analysis.hpp"
#include "core/message.hpp"
#include "dense/combine.hpp"
#include "dense/wide_blocks.hpp"
#include "device/dispatch.hpp"
#include "operator/matrix_or_operator.hpp"
#include "solve/select/placement.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa::detail {
namespace {

void check_finite(const Csr& a) {
  if (std::isfinite(norm(a, Norm::max))) return;
  const auto values = to_std_vector<Scalar>(a.values());
  const auto bad = std::ranges::find_if(values, [](Scalar v) { return !std::isfinite(abs(v)); });
  fail("the matrix has a value that is not finite: ",
       MatrixView(matrix_of(a)).entry_text(bad - values.begin()));
}

}  // namespace

Dtype promoted(const MatrixOrOperator& a, Dtype b) {
  const Dtype own = dtype_in(a);
  const bool single = is_single(own) && (is_single(b) || !std::holds_alternative<Csr>(a));
  if (is_complex(own) || is_complex(b)) return single ? Dtype::complex64 : Dtype::complex128;
  return single ? Dtype::float32 : Dtype::float64;
}

MatrixOrOperator placed(const MatrixOrOperator& a, const std::string& device, Dtype result) {
  check_scalar_type(result, "x");
  if (const Csr* matrix = std::get_if<Csr>(&a)) {
    Csr ready =
        matrix->to(device_for_solve(matrix->nnz(), matrix->device(), device)).astype(result);
    check_finite(ready);
    return ready;
  }
  if (promoted(a, result) != result) {
    fail<TypeError>("x is ", name_of(result), " but the operator is ", name_of(dtype_in(a)));
  }
  if (device != "auto" && Device(device) != device_in(a)) {
    fail("device is ", device, " but the operator is on ", device_in(a).name());
  }
  return a;
}

FusedOperator::FusedOperator(MatrixOrOperator a, Dtype dtype)
    : a_(std::move(a)),
      dtype_(dtype),
      device_(device_in(a_)),
      rows_(shape_in(a_).first),
      cols_(shape_in(a_).second),
      plan_(matrix() != nullptr ? &spmv_plan_of(*matrix()) : nullptr) {
  reserve(1);
}

void FusedOperator::reserve(int columns) {
  if (columns <= reserved_) return;
  scratch_ = plan_ != nullptr ? plan_->make_scratch(columns)
                              : Buffer(device_, rows_ * columns, size_of(dtype_));
  reserved_ = columns;
}

void FusedOperator::apply(ConstView x, View y) {
  if (plan_ == nullptr) return apply_converted(std::get<LinearOperator>(a_), x, y);
  if (x.dtype == dtype_) return plan_->apply(1, x, 0, y, scratch_);
  const auto in_double = [&]<class T>(T) {
    using W = kernels::Wide<T>;
    const kernels::AxpbyStep<W> step{to_kernel<W>(1), W{}, elements<W>(y)};
    plan_->multiply<T>(elements<W>(x), static_cast<int>(x.cols), step, scratch_);
  };
  is_complex(dtype_) ? in_double(kernels::Complex<float>{}) : in_double(float{});
}

std::pair<Block, Block> FusedOperator::probe() {
  const Block v(device_, widened(dtype_), cols_);
  const Block product(device_, widened(dtype_), rows_);
  fill_hashed(v, 0);
  apply(v, product);
  unit_scales(product, "a product with the operator");
  return {v, product};
}

}  // namespace sparsa::detail
