// The public product with a dense block: checks, and the choice of a plan.
#include <sparsa/spmm.hpp>

#include "core/message.hpp"
#include "dense/views.hpp"
#include "device/backend.hpp"
#include "sparse/sparse_data.hpp"
#include "sparse/spmm/plan.hpp"
#include "sparse/spmm/vendor.hpp"

namespace sparsa {

using namespace detail;

namespace {

void check_block_operand(const Csr& a, Op op, ConstView x) {
  check_operand(x, "X", a.values(), "A");
  const bool plain = op == Op::none;
  const Index inner = plain ? a.cols() : a.rows();
  if (x.rows != inner) {
    fail("X must have ", inner, " rows, as ", plain ? "A" : "op(A)", " is ",
         shape_text(plain ? a.rows() : a.cols(), inner), ", but it is ", shape_text(x));
  }
}

}  // namespace

void spmm(Scalar alpha, const Csr& a, ConstView x, Scalar beta, View y, ProductOptions options) {
  check_block_operand(a, options.op, x);
  check_operand(y, "Y", a.values(), "A");
  check_output(y, "Y");
  const Index rows = options.op == Op::none ? a.rows() : a.cols();
  if (y.rows != rows || y.cols != x.cols) {
    fail("Y must be ", shape_text(rows, x.cols), ", but is ", shape_text(y));
  }
  check_coefficient(alpha, "alpha", y.dtype);
  check_coefficient(beta, "beta", y.dtype);
  if (y.size() == 0) return;
  if (alpha == Scalar()) return scale_output(beta, y);

  const bool on_host = a.device().is_cpu();
  const bool vendor =
      options.algorithm == Algorithm::vendor && has_vendor(a.device()) && a.nnz() > 0;
  if (y.cols == 1 && !vendor) return spmv(alpha, a, x, beta, y, {options.op});

  const CsrData& data = Access::data(with_op(a, options.op));
  const StagedInput input(x, !overlaps(x, y));
  if (on_host) {
    spmm_on_host(alpha, data.matrix, input.view(), beta, y);
  } else if (vendor) {
    data.vendor_spmm.get([&] { return std::make_shared<const VendorSpmm>(data.matrix); })
        ->apply(alpha, input.view(), beta, y);
  } else {
    data.spmm.get([&] { return std::make_shared<const SpmmPlan>(data.matrix); })
        ->apply(alpha, input.view(), beta, y);
  }
}

Dense operator*(const Csr& a, const Dense& x) {
  check_block_operand(a, Op::none, x);
  Dense y = Dense::empty(a.rows(), x.cols(), a.dtype(), a.device(), x.layout());
  spmm(1, a, x, 0, y);
  return y;
}

}  // namespace sparsa
