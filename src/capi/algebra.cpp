// sparsa.h: sums, scalings, norms and parts of sparse matrices.
#include <sparsa/algebra.hpp>

#include "capi/arguments.hpp"
#include "core/message.hpp"

struct sparsa_sum_plan {
  sparsa::SumPlan value;
};

using namespace sparsa::capi;

namespace {

sparsa::Norm to_norm(sparsa_norm kind) {
  switch (kind) {
    case SPARSA_NORM_FROBENIUS: return sparsa::Norm::frobenius;
    case SPARSA_NORM_ONE: return sparsa::Norm::one;
    case SPARSA_NORM_INFINITY: return sparsa::Norm::infinity;
    case SPARSA_NORM_MAX: return sparsa::Norm::max;
    default: sparsa::detail::fail("kind: ", kind, " is not a sparsa_norm");
  }
}

}  // namespace

sparsa_status sparsa_csr_add(sparsa_scalar alpha, const sparsa_csr* a, sparsa_scalar beta,
                             const sparsa_csr* b, sparsa_csr** result) {
  return created(__func__, result, [&] {
    return sparsa::add(to_scalar(alpha), object(a, "a"), to_scalar(beta), object(b, "b"));
  });
}

sparsa_status sparsa_sum_plan_create(const sparsa_csr* a, const sparsa_csr* b,
                                     sparsa_sum_plan** result) {
  return created(__func__, result, [&] { return sparsa::SumPlan(object(a, "a"), object(b, "b")); });
}

sparsa_status sparsa_sum_plan_compute(const sparsa_sum_plan* plan, sparsa_scalar alpha,
                                      const sparsa_csr* a, sparsa_scalar beta, const sparsa_csr* b,
                                      sparsa_csr** result) {
  return created(__func__, result, [&] {
    return object(plan, "plan")
        .compute(to_scalar(alpha), object(a, "a"), to_scalar(beta), object(b, "b"));
  });
}

sparsa_status sparsa_sum_plan_free(sparsa_sum_plan* plan) { return freed(plan); }

sparsa_status sparsa_csr_scale(sparsa_scalar alpha, const sparsa_csr* a, sparsa_csr** result) {
  return created(__func__, result, [&] { return to_scalar(alpha) * object(a, "a"); });
}

sparsa_status sparsa_csr_scale_rows(const sparsa_csr* a, const sparsa_view* factors,
                                    sparsa_csr** result) {
  return created(__func__, result,
                 [&] { return sparsa::scale_rows(object(a, "a"), to_view(factors, "factors")); });
}

sparsa_status sparsa_csr_scale_columns(const sparsa_csr* a, const sparsa_view* factors,
                                       sparsa_csr** result) {
  return created(__func__, result, [&] {
    return sparsa::scale_columns(object(a, "a"), to_view(factors, "factors"));
  });
}

sparsa_status sparsa_csr_diagonal(const sparsa_csr* a, int64_t offset, sparsa_dense** result) {
  return created(__func__, result,
                 [&] { return sparsa::Dense(sparsa::diagonal(object(a, "a"), offset).view()); });
}

sparsa_status sparsa_csr_norm(const sparsa_csr* a, sparsa_norm kind, double* norm) {
  return guarded(__func__, [&] {
    check_pointer(norm, "norm");
    *norm = sparsa::norm(object(a, "a"), to_norm(kind));
  });
}

sparsa_status sparsa_csr_submatrix(const sparsa_csr* a, const sparsa_view* rows,
                                   const sparsa_view* columns, sparsa_csr** result) {
  return created(__func__, result, [&] {
    return sparsa::submatrix(object(a, "a"), to_view(rows, "rows"), to_view(columns, "columns"));
  });
}

sparsa_status sparsa_csr_submatrix_range(const sparsa_csr* a, int64_t row_begin, int64_t row_end,
                                         int64_t column_begin, int64_t column_end,
                                         sparsa_csr** result) {
  return created(__func__, result, [&] {
    return sparsa::submatrix(object(a, "a"), sparsa::IndexRange{row_begin, row_end},
                             sparsa::IndexRange{column_begin, column_end});
  });
}

sparsa_status sparsa_csr_permute(const sparsa_csr* a, const sparsa_view* rows,
                                 const sparsa_view* columns, sparsa_csr** result) {
  return created(__func__, result, [&] {
    return sparsa::permute(object(a, "a"), to_view(rows, "rows"), to_view(columns, "columns"));
  });
}
