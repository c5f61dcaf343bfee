// A product of dense blocks, sampled at the entries of a sparse matrix.
#include "sparse/spmm/kernels/sddmm.hpp"

#include <bit>
#include <sparsa/spmm.hpp>

#include "core/message.hpp"
#include "device/dispatch.hpp"
#include "sparse/sparse_data.hpp"
#include "sparse/spmm/packs.hpp"

namespace sparsa {

using namespace detail;

namespace {

/// A factor whose rows are read whole. They are made contiguous if each is read several times.
class SampledFactor {
 public:
  SampledFactor(ConstView rows, Op op, Index reads) : view_(rows), conjugated_(op == Op::adjoint) {
    if (rows.cols <= 1 || rows.col_stride == 1 || reads < 2 * rows.rows) return;
    copy_ = copy_to_pack_rows(rows);
    view_ = copy_;
  }

  template <class T>
  typename kernels::SampledProduct<T>::Factor ref() const {
    return {input_ref<T>(view_), conjugated_};
  }

 private:
  ConstView view_;
  bool conjugated_;
  Block copy_;
};

}  // namespace

Csr sddmm(Scalar alpha, ConstView x, ConstView y, Scalar beta, const Csr& a, SddmmOptions options) {
  check_operand(x, "X", a.values(), "A");
  check_operand(y, "Y", a.values(), "A");
  check_coefficient(alpha, "alpha", a.dtype());
  check_coefficient(beta, "beta", a.dtype());
  if (options.op_x != Op::none) x = x.transposed();
  if (options.op_y != Op::none) y = y.transposed();
  if (x.rows != a.rows() || y.cols != a.cols() || x.cols != y.rows) {
    fail("op(X) is ", shape_text(x), " and op(Y) is ", shape_text(y), ", but as A is ",
         shape_text(a.rows(), a.cols()), " they must be ", a.rows(), " x k and k x ", a.cols());
  }

  const Matrix& given = matrix_of(a);
  const Matrix result = allocate_values(given.pattern, given.dtype);
  const Buffer rows = expand_rows(*given.pattern);
  const SampledFactor left(x, options.op_x, a.nnz());
  const SampledFactor right(y.transposed(), options.op_y, a.nnz());
  const Index depth = x.cols;
  const auto lanes = std::bit_floor(
      static_cast<unsigned>(std::clamp<Index>(depth / 4, 1, kernels::subgroup_size)));
  with_scalar(a.dtype(), [&]<class T>(T) {
    const kernels::BlockTarget<T> target{output_ref<T>(result.value_view()), to_kernel<T>(alpha),
                                         to_kernel<T>(beta), false};
    sweep(a.device(), {a.nnz(), 1, static_cast<int>(lanes), depth + 1},
          kernels::SampledProduct<T>{rows.as<int>(), given.pattern->columns.as<int>(),
                                     given.values.as<T>(), left.ref<T>(), right.ref<T>(), depth,
                                     target});
  });
  return make_csr(result);
}

}  // namespace sparsa
