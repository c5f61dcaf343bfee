// The public dense operations: checks, then a translation of any view into BLAS's terms.
#include <sparsa/blas.hpp>

#include "core/message.hpp"
#include "dense/routines.hpp"
#include "dense/views.hpp"

namespace sparsa {

using namespace detail;

namespace {

sparsa_blas_call make_call(sparsa_blas_routine routine, Dtype dtype, Scalar alpha = 0,
                           Scalar beta = 0) {
  sparsa_blas_call call{};
  call.routine = routine;
  call.dtype = static_cast<int>(dtype);
  call.alpha[0] = alpha.real();
  call.alpha[1] = alpha.imag();
  call.beta[0] = beta.real();
  call.beta[1] = beta.imag();
  return call;
}

void check_leader(ConstView view, const char* name) {
  check_view(view, name);
  check_scalar_type(view.dtype, name);
}

void check_same_shape(ConstView x, ConstView y) {
  if (x.rows != y.rows || x.cols != y.cols) {
    fail("x is ", shape_text(x), " but y is ", shape_text(y));
  }
}

/// Whether its elements, in row-major order, have one positive stride.
bool is_run(ConstView view) {
  return is_vendor_aligned(view) && (is_packed(view) || (view.cols == 1 && view.row_stride > 0));
}

sparsa_blas_operand as_run(ConstView view) {
  return {const_cast<void*>(view.data), is_packed(view) ? 1 : view.row_stride, 0};
}

/// Element-wise routines take a matrix in whichever order suits this operand.
bool prefers_columns(ConstView view) { return !is_run(view) && is_run(view.transposed()); }

bool is_column_major(ConstView view) {
  return is_vendor_aligned(view) && (view.rows == 1 || view.row_stride == 1) &&
         (view.cols == 1 || view.col_stride >= view.rows);
}

sparsa_blas_operand as_columns(ConstView view, Op op) {
  return {const_cast<void*>(view.data), view.cols == 1 ? view.rows : view.col_stride,
          static_cast<int>(op)};
}

/// op(A) as the view of its elements, and whether they are to be conjugated.
struct Factor {
  ConstView view;
  bool conjugated;

  Factor(ConstView a, Op op)
      : view(op == Op::none ? a : a.transposed()),
        conjugated(op == Op::adjoint && is_complex(a.dtype)) {}

  /// BLAS conjugates only what it transposes; anything else is copied into `room`.
  sparsa_blas_operand operand(ConstView output, Block& room) const {
    const Op flipped = conjugated ? Op::adjoint : Op::transpose;
    if (!overlaps(view, output)) {
      if (!conjugated && is_column_major(view)) return as_columns(view, Op::none);
      if (is_column_major(view.transposed())) return as_columns(view.transposed(), flipped);
    }
    room = packed_copy(view);
    return as_columns(room.view.transposed(), flipped);
  }
};

void check_product(Scalar alpha, ConstView a, Scalar beta, View output, const char* output_name) {
  check_leader(a, "A");
  check_operand(output, output_name, a, "A");
  check_output(output, output_name);
  check_coefficient(alpha, "alpha", a.dtype);
  check_coefficient(beta, "beta", a.dtype);
}

}  // namespace

void detail::scale_output(Scalar beta, View output) {
  if (beta == Scalar()) {
    fill(output, 0);
  } else {
    scal(beta, output);
  }
}

void axpy(Scalar alpha, ConstView x, View y) {
  check_leader(x, "x");
  check_operand(y, "y", x, "x");
  check_output(y, "y");
  check_same_shape(x, y);
  check_coefficient(alpha, "alpha", x.dtype);
  if (y.size() == 0 || alpha == Scalar()) return;
  if (prefers_columns(y)) return axpy(alpha, x.transposed(), y.transposed());
  const StagedInput input(x, is_run(x) && !overlaps(x, y));
  const StagedOutput output(y, is_run(y), true);
  sparsa_blas_call call = make_call(SPARSA_BLAS_AXPY, x.dtype, alpha);
  call.m = y.size();
  call.a = as_run(input.view());
  call.c = as_run(output.view());
  run_blas(y.device, call);
  output.commit();
}

void scal(Scalar alpha, View x) {
  check_leader(x, "x");
  check_output(x, "x");
  check_coefficient(alpha, "alpha", x.dtype);
  if (x.size() == 0) return;
  if (prefers_columns(x)) return scal(alpha, x.transposed());
  const StagedOutput output(x, is_run(x), true);
  sparsa_blas_call call = make_call(SPARSA_BLAS_SCAL, x.dtype, alpha);
  call.m = x.size();
  call.c = as_run(output.view());
  run_blas(x.device, call);
  output.commit();
}

Scalar dot(ConstView x, ConstView y) {
  check_leader(x, "x");
  check_operand(y, "y", x, "x");
  check_same_shape(x, y);
  if (x.size() == 0) return 0;
  if (prefers_columns(x)) return dot(x.transposed(), y.transposed());
  const StagedInput left(x, is_run(x));
  const StagedInput right(y, is_run(y));
  sparsa_blas_call call = make_call(SPARSA_BLAS_DOT, x.dtype);
  call.m = x.size();
  call.a = as_run(left.view());
  call.b = as_run(right.view());
  run_blas(x.device, call);
  return {call.result[0], call.result[1]};
}

double nrm2(ConstView x) {
  check_leader(x, "x");
  if (x.size() == 0) return 0;
  if (prefers_columns(x)) return nrm2(x.transposed());
  const StagedInput input(x, is_run(x));
  sparsa_blas_call call = make_call(SPARSA_BLAS_NRM2, x.dtype);
  call.m = x.size();
  call.a = as_run(input.view());
  run_blas(x.device, call);
  return call.result[0];
}

void gemv(Scalar alpha, ConstView a, ConstView x, Scalar beta, View y, Op op) {
  check_product(alpha, a, beta, y, "y");
  check_operand(x, "x", a, "A");
  const Factor factor(a, op);
  check_vector(x, "x", factor.view.cols);
  check_vector(y, "y", factor.view.rows);
  if (a.size() == 0 || alpha == Scalar()) return scale_output(beta, y);

  const StagedInput input(x, is_run(x) && !overlaps(x, y));
  const StagedOutput output(y, is_run(y), beta != Scalar());
  Block room;
  sparsa_blas_call call = make_call(SPARSA_BLAS_GEMV, a.dtype, alpha, beta);
  call.m = y.rows;
  call.k = x.rows;
  call.a = factor.operand(y, room);
  call.b = as_run(input.view());
  call.c = as_run(output.view());
  run_blas(y.device, call);
  output.commit();
}

void gemm(Scalar alpha, ConstView a, ConstView b, Scalar beta, View c, Op op_a, Op op_b) {
  check_product(alpha, a, beta, c, "C");
  check_operand(b, "B", a, "A");
  Factor left(a, op_a);
  Factor right(b, op_b);
  if (left.view.cols != right.view.rows) {
    fail("op(A) is ", shape_text(left.view), " and op(B) is ", shape_text(right.view),
         ": their inner dimensions differ");
  }
  if (c.rows != left.view.rows || c.cols != right.view.cols) {
    fail("C must be ", shape_text(left.view.rows, right.view.cols), ", but is ", shape_text(c));
  }
  if (c.size() == 0 || left.view.cols == 0 || alpha == Scalar()) return scale_output(beta, c);

  const StagedOutput output(c, is_column_major(c) || is_column_major(c.transposed()),
                            beta != Scalar());
  View target = output.view();
  if (!is_column_major(target)) {
    // A row-major C is the column-major product of the transposes, in the other order.
    target = target.transposed();
    left.view = left.view.transposed();
    right.view = right.view.transposed();
    std::swap(left, right);
  }
  Block left_room;
  Block right_room;
  sparsa_blas_call call = make_call(SPARSA_BLAS_GEMM, a.dtype, alpha, beta);
  call.m = target.rows;
  call.n = target.cols;
  call.k = left.view.cols;
  call.a = left.operand(c, left_room);
  call.b = right.operand(c, right_room);
  call.c = as_columns(target, Op::none);
  run_blas(c.device, call);
  output.commit();
}

}  // namespace sparsa
