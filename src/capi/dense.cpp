// sparsa.h: dense arrays and the operations on them.
#include <sparsa/blas.hpp>

#include "capi/arguments.hpp"

using namespace sparsa::capi;

sparsa_status sparsa_dense_create(int64_t rows, int64_t cols, sparsa_dtype dtype,
                                  sparsa_device device, sparsa_layout layout,
                                  sparsa_dense** result) {
  return created(__func__, result, [&] {
    return sparsa::Dense(rows, cols, to_dtype(dtype), to_device(device), to_layout(layout));
  });
}

sparsa_status sparsa_dense_view(sparsa_dense* dense, sparsa_view* view) {
  return guarded(__func__, [&] { sized(view, "view") = from_view(object(dense, "dense").view()); });
}

sparsa_status sparsa_dense_free(sparsa_dense* dense) { return freed(dense); }

sparsa_status sparsa_copy(const sparsa_view* from, const sparsa_view* to) {
  return guarded(__func__, [&] { sparsa::copy(to_view(from, "from"), to_view(to, "to")); });
}

sparsa_status sparsa_axpy(sparsa_scalar alpha, const sparsa_view* x, const sparsa_view* y) {
  return guarded(__func__,
                 [&] { sparsa::axpy(to_scalar(alpha), to_view(x, "x"), to_view(y, "y")); });
}

sparsa_status sparsa_scal(sparsa_scalar alpha, const sparsa_view* x) {
  return guarded(__func__, [&] { sparsa::scal(to_scalar(alpha), to_view(x, "x")); });
}

sparsa_status sparsa_dot(const sparsa_view* x, const sparsa_view* y, sparsa_scalar* sum) {
  return guarded(__func__, [&] {
    check_pointer(sum, "sum");
    const sparsa::Scalar value = sparsa::dot(to_view(x, "x"), to_view(y, "y"));
    *sum = {value.real(), value.imag()};
  });
}

sparsa_status sparsa_nrm2(const sparsa_view* x, double* norm) {
  return guarded(__func__, [&] {
    check_pointer(norm, "norm");
    *norm = sparsa::nrm2(to_view(x, "x"));
  });
}

sparsa_status sparsa_gemv(sparsa_scalar alpha, const sparsa_view* a, const sparsa_view* x,
                          sparsa_scalar beta, const sparsa_view* y, sparsa_op op) {
  return guarded(__func__, [&] {
    sparsa::gemv(to_scalar(alpha), to_view(a, "a"), to_view(x, "x"), to_scalar(beta),
                 to_view(y, "y"), to_op(op));
  });
}

sparsa_status sparsa_gemm(sparsa_scalar alpha, const sparsa_view* a, const sparsa_view* b,
                          sparsa_scalar beta, const sparsa_view* c, sparsa_op op_a,
                          sparsa_op op_b) {
  return guarded(__func__, [&] {
    sparsa::gemm(to_scalar(alpha), to_view(a, "a"), to_view(b, "b"), to_scalar(beta),
                 to_view(c, "c"), to_op(op_a, "op_a"), to_op(op_b, "op_b"));
  });
}
