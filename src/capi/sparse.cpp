// sparsa.h: sparse matrices and their products.
#include <sparsa/spmv.hpp>

#include "capi/arguments.hpp"

using namespace sparsa::capi;

namespace {

template <class Matrix>
sparsa_matrix_info info_of(const Matrix& a) {
  return {.struct_size = sizeof(sparsa_matrix_info),
          .rows = a.rows(),
          .cols = a.cols(),
          .nnz = a.nnz(),
          .dtype = from_dtype(a.dtype()),
          .device = from_device(a.device())};
}

void fill_optional(sparsa_view* view, sparsa::ConstView array) {
  if (view != nullptr) *view = from_view(array);
}

template <class Handle>
void multiply(sparsa_scalar alpha, const Handle* a, const sparsa_view* x, sparsa_scalar beta,
              const sparsa_view* y, sparsa_op op, sparsa_algorithm algorithm) {
  sparsa::spmv(to_scalar(alpha), object(a, "a"), to_view(x, "x"), to_scalar(beta), to_view(y, "y"),
               {to_op(op), to_algorithm(algorithm)});
}

}  // namespace

sparsa_status sparsa_csr_create(int64_t rows, int64_t cols, const sparsa_view* values,
                                const sparsa_view* columns, const sparsa_view* offsets,
                                int32_t index_base, sparsa_csr** result) {
  return created(__func__, result, [&] {
    return sparsa::Csr(rows, cols, to_view(values, "values"), to_view(columns, "columns"),
                       to_view(offsets, "offsets"), index_base);
  });
}

sparsa_status sparsa_csr_from_coo(const sparsa_coo* a, sparsa_csr** result) {
  return created(__func__, result, [&] { return sparsa::Csr(object(a, "a")); });
}

sparsa_status sparsa_csr_from_dense(const sparsa_view* dense, sparsa_csr** result) {
  return created(__func__, result,
                 [&] { return sparsa::Csr::from_dense(to_view(dense, "dense")); });
}

sparsa_status sparsa_csr_with_values(const sparsa_csr* a, const sparsa_view* values,
                                     sparsa_csr** result) {
  return created(__func__, result,
                 [&] { return object(a, "a").with_values(to_view(values, "values")); });
}

sparsa_status sparsa_csr_convert(const sparsa_csr* a, sparsa_dtype dtype, sparsa_device device,
                                 sparsa_csr** result) {
  return created(__func__, result,
                 [&] { return object(a, "a").astype(to_dtype(dtype)).to(to_device(device)); });
}

sparsa_status sparsa_csr_transpose(const sparsa_csr* a, sparsa_op op, sparsa_csr** result) {
  return created(__func__, result, [&] {
    const sparsa::Csr& matrix = object(a, "a");
    const sparsa::Op wanted = to_op(op);
    if (wanted == sparsa::Op::none) return matrix;
    return wanted == sparsa::Op::adjoint ? matrix.adjoint() : matrix.transpose();
  });
}

sparsa_status sparsa_csr_to_dense(const sparsa_csr* a, sparsa_layout layout,
                                  sparsa_dense** result) {
  return created(__func__, result, [&] { return object(a, "a").to_dense(to_layout(layout)); });
}

sparsa_status sparsa_csr_describe(const sparsa_csr* a, sparsa_matrix_info* info) {
  return guarded(__func__, [&] { sized(info, "info") = info_of(object(a, "a")); });
}

sparsa_status sparsa_csr_arrays(const sparsa_csr* a, sparsa_view* values, sparsa_view* columns,
                                sparsa_view* offsets) {
  return guarded(__func__, [&] {
    const sparsa::Csr& matrix = object(a, "a");
    check_optional(values, "values");
    check_optional(columns, "columns");
    check_optional(offsets, "offsets");
    fill_optional(values, matrix.values());
    fill_optional(columns, matrix.columns());
    fill_optional(offsets, matrix.offsets());
  });
}

sparsa_status sparsa_csr_free(sparsa_csr* a) { return freed(a); }

sparsa_status sparsa_coo_create(int64_t rows, int64_t cols, const sparsa_view* values,
                                const sparsa_view* row_indices, const sparsa_view* col_indices,
                                int32_t index_base, sparsa_coo** result) {
  return created(__func__, result, [&] {
    return sparsa::Coo(rows, cols, to_view(values, "values"), to_view(row_indices, "row_indices"),
                       to_view(col_indices, "col_indices"), index_base);
  });
}

sparsa_status sparsa_coo_from_csr(const sparsa_csr* a, sparsa_coo** result) {
  return created(__func__, result, [&] { return sparsa::Coo(object(a, "a")); });
}

sparsa_status sparsa_coo_convert(const sparsa_coo* a, sparsa_dtype dtype, sparsa_device device,
                                 sparsa_coo** result) {
  return created(__func__, result,
                 [&] { return object(a, "a").astype(to_dtype(dtype)).to(to_device(device)); });
}

sparsa_status sparsa_coo_describe(const sparsa_coo* a, sparsa_matrix_info* info) {
  return guarded(__func__, [&] { sized(info, "info") = info_of(object(a, "a")); });
}

sparsa_status sparsa_coo_arrays(const sparsa_coo* a, sparsa_view* values, sparsa_view* row_indices,
                                sparsa_view* col_indices) {
  return guarded(__func__, [&] {
    const sparsa::Coo& matrix = object(a, "a");
    check_optional(values, "values");
    check_optional(row_indices, "row_indices");
    check_optional(col_indices, "col_indices");
    fill_optional(values, matrix.values());
    fill_optional(row_indices, matrix.row_indices());
    fill_optional(col_indices, matrix.col_indices());
  });
}

sparsa_status sparsa_coo_free(sparsa_coo* a) { return freed(a); }

sparsa_status sparsa_csr_spmv(sparsa_scalar alpha, const sparsa_csr* a, const sparsa_view* x,
                              sparsa_scalar beta, const sparsa_view* y, sparsa_op op,
                              sparsa_algorithm algorithm) {
  return guarded(__func__, [&] { multiply(alpha, a, x, beta, y, op, algorithm); });
}

sparsa_status sparsa_coo_spmv(sparsa_scalar alpha, const sparsa_coo* a, const sparsa_view* x,
                              sparsa_scalar beta, const sparsa_view* y, sparsa_op op,
                              sparsa_algorithm algorithm) {
  return guarded(__func__, [&] { multiply(alpha, a, x, beta, y, op, algorithm); });
}

sparsa_status sparsa_csr_prepare_spmv(const sparsa_csr* a, sparsa_op op, sparsa_algorithm algorithm,
                                      sparsa_spmv_plan_info* info) {
  return guarded(__func__, [&] {
    check_optional(info, "info");
    const auto plan = sparsa::prepare_spmv(object(a, "a"), {to_op(op), to_algorithm(algorithm)});
    if (info == nullptr) return;
    info->bytes = plan.bytes;
    copy_text(plan.route, info->route);
  });
}
