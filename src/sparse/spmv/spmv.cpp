// The public product with a vector: checks, the choice of a plan, and staging for odd views.
#include <sparsa/spmv.hpp>

#include "dense/views.hpp"
#include "device/backend.hpp"
#include "sparse/sparse_data.hpp"
#include "sparse/spmv/plan.hpp"
#include "sparse/spmv/vendor.hpp"

namespace sparsa {

using namespace detail;

namespace {

bool uses_vendor(const Csr& a, ProductOptions options) {
  return options.algorithm == Algorithm::vendor && has_vendor(a.device()) && a.nnz() > 0;
}

const VendorSpmv& vendor_plan(const Csr& a, bool as_coo) {
  return *Access::data(a).vendor_spmv.at(as_coo ? 1 : 0).get([&] {
    return std::make_shared<const VendorSpmv>(matrix_of(a), as_coo);
  });
}

void multiply(Scalar alpha, const Csr& given, ConstView x, Scalar beta, View y,
              ProductOptions options, bool as_coo) {
  check_operand(x, "x", given.values(), "A");
  check_operand(y, "y", given.values(), "A");
  check_output(y, "y");
  const bool plain = options.op == Op::none;
  check_vector(x, "x", plain ? given.cols() : given.rows());
  check_vector(y, "y", plain ? given.rows() : given.cols());
  check_coefficient(alpha, "alpha", y.dtype);
  check_coefficient(beta, "beta", y.dtype);
  if (alpha == Scalar()) return scale_output(beta, y);

  // cuSPARSE gets a stored transpose too: its own transposed product is three times slower.
  const Csr& a = with_op(given, options.op);
  const bool vendor = uses_vendor(a, options);
  const auto usable = [&](ConstView v) {
    return is_packed(v) && (!vendor || is_vendor_aligned(v));
  };
  const StagedInput input(x, usable(x) && !overlaps(x, y));
  const StagedOutput output(y, usable(y), beta != Scalar());
  if (vendor) {
    vendor_plan(a, as_coo).apply(alpha, input.view(), beta, output.view());
  } else {
    spmv_plan_of(a).apply(alpha, input.view(), beta, output.view());
  }
  output.commit();
}

template <class Sparse>
Vector times(const Sparse& a, const Vector& x) {
  Vector y = Vector::empty(a.rows(), a.dtype(), a.device());
  spmv(1, a, x, 0, y);
  return y;
}

}  // namespace

const SpmvPlan& detail::spmv_plan_of(const Csr& a) {
  return *Access::data(a).spmv.get([&] { return std::make_shared<const SpmvPlan>(matrix_of(a)); });
}

void spmv(Scalar alpha, const Csr& a, ConstView x, Scalar beta, View y, ProductOptions options) {
  multiply(alpha, a, x, beta, y, options, false);
}

void spmv(Scalar alpha, const Coo& a, ConstView x, Scalar beta, View y, ProductOptions options) {
  const Csr& sorted = Access::data(a).assembled.get([&] { return make_csr(matrix_of(Csr(a))); });
  multiply(alpha, sorted, x, beta, y, options, true);
}

Vector operator*(const Csr& a, const Vector& x) { return times(a, x); }

Vector operator*(const Coo& a, const Vector& x) { return times(a, x); }

SpmvPlanInfo prepare_spmv(const Csr& a, ProductOptions options) {
  const Csr& flipped = with_op(a, options.op);
  const Matrix& used = matrix_of(flipped);
  // A stored transpose has offsets, columns, values, and the map from the original's entries.
  const Index transpose_bytes =
      options.op == Op::none
          ? 0
          : used.pattern->offsets.bytes() + 3 * used.pattern->columns.bytes() + used.values.bytes();
  if (uses_vendor(a, options)) {
    return {"cusparse", transpose_bytes + vendor_plan(flipped, false).bytes()};
  }
  const SpmvPlan& plan = spmv_plan_of(flipped);
  return {plan.layout().sliced ? "slices" : "csr", transpose_bytes + plan.bytes()};
}

}  // namespace sparsa
