// sparsa.h: factorisations.
#include <sparsa/direct.hpp>

#include "capi/arguments.hpp"
#include "capi/operator.hpp"
#include "core/message.hpp"
#include "dense/views.hpp"

struct sparsa_factorization {
  sparsa::Factorization value;
};

using namespace sparsa::capi;

namespace {

sparsa::FactorKind to_kind(const char* name) {
  using enum sparsa::FactorKind;
  if (name == nullptr) return automatic;
  for (const sparsa::FactorKind kind : {automatic, cholesky, ldlt, lu}) {
    if (name_of(kind) == name) return kind;
  }
  sparsa::detail::fail("kind must be auto, cholesky, ldlt or lu, not \"", name, "\"");
}

}  // namespace

sparsa_status sparsa_factorization_create(const sparsa_csr* a, const char* kind,
                                          int32_t allow_singular, int32_t refine, int32_t reorder,
                                          sparsa_factorization** result) {
  return created(__func__, result, [&] {
    return sparsa::Factorization(object(a, "a"),
                                 {to_kind(kind), allow_singular != 0, refine != 0, reorder != 0});
  });
}

sparsa_status sparsa_factorization_solve(const sparsa_factorization* factors, sparsa_op op,
                                         const sparsa_view* b, const sparsa_view* x) {
  return guarded(__func__, [&] {
    object(factors, "factors").solve_into(to_view(b, "b"), to_view(x, "x"), to_op(op));
  });
}

sparsa_status sparsa_factorization_create_permuted(const sparsa_csr* a, const char* kind,
                                                   int32_t allow_singular, int32_t refine,
                                                   const sparsa_view* permutation,
                                                   sparsa_factorization** result) {
  return created(__func__, result, [&] {
    const sparsa::Csr& matrix = object(a, "a");
    const sparsa::ConstView given = to_view(permutation, "permutation");
    sparsa::detail::check_vector(given, "permutation", matrix.cols());
    std::vector<sparsa::Index> order(matrix.cols());
    sparsa::copy(given, order);
    return sparsa::Factorization(
        matrix, {to_kind(kind), allow_singular != 0, refine != 0, true, std::move(order)});
  });
}

sparsa_status sparsa_factorization_solve_half(const sparsa_factorization* factors, sparsa_op op,
                                              const sparsa_view* b, const sparsa_view* x) {
  return guarded(__func__, [&] {
    object(factors, "factors").solve_half_into(to_view(b, "b"), to_view(x, "x"), to_op(op));
  });
}

sparsa_status sparsa_factorization_inertia(const sparsa_factorization* factors, int64_t* positive,
                                           int64_t* negative, int64_t* zero) {
  return guarded(__func__, [&] {
    const sparsa::Factorization& self = object(factors, "factors");
    check_pointer(positive, "positive");
    check_pointer(negative, "negative");
    check_pointer(zero, "zero");
    const sparsa::Inertia signs = self.inertia();
    *positive = signs.positive;
    *negative = signs.negative;
    *zero = signs.zero;
  });
}

sparsa_status sparsa_factorization_slogdet(const sparsa_factorization* factors, sparsa_scalar* sign,
                                           double* logarithm) {
  return guarded(__func__, [&] {
    const sparsa::Factorization& self = object(factors, "factors");
    check_pointer(sign, "sign");
    check_pointer(logarithm, "logarithm");
    const sparsa::LogDeterminant found = self.slogdet();
    *sign = {found.sign.real(), found.sign.imag()};
    *logarithm = found.logarithm;
  });
}

sparsa_status sparsa_factorization_rank_deficiency(const sparsa_factorization* factors,
                                                   int64_t* deficiency) {
  return guarded(__func__, [&] {
    const sparsa::Factorization& self = object(factors, "factors");
    check_pointer(deficiency, "deficiency");
    *deficiency = self.rank_deficiency();
  });
}

sparsa_status sparsa_factorization_selected_inverse(const sparsa_factorization* factors,
                                                    sparsa_csr** result) {
  return created(__func__, result, [&] { return object(factors, "factors").selected_inverse(); });
}

sparsa_status sparsa_factorization_update(sparsa_factorization* factors,
                                          const sparsa_view* values) {
  return guarded(__func__, [&] { object(factors, "factors").update(to_view(values, "values")); });
}

sparsa_status sparsa_factorization_update_csr(sparsa_factorization* factors, const sparsa_csr* a) {
  return guarded(__func__, [&] { object(factors, "factors").update(object(a, "a")); });
}

sparsa_status sparsa_factorization_matrix(const sparsa_factorization* factors,
                                          sparsa_csr** result) {
  return created(__func__, result, [&] { return object(factors, "factors").matrix(); });
}

sparsa_status sparsa_factorization_lu(const sparsa_factorization* factors,
                                      const sparsa_view* row_steps, const sparsa_view* column_steps,
                                      sparsa_csr** lower, sparsa_csr** upper) {
  return guarded(__func__, [&] {
    const sparsa::Factorization& self = object(factors, "factors");
    const sparsa::View rows = to_list(row_steps, "row_steps", self.rows());
    const sparsa::View columns = to_list(column_steps, "column_steps", self.rows());
    check_pointer(lower, "lower");
    check_pointer(upper, "upper");
    const sparsa::LuFactors lu = self.lu();
    auto made_lower = std::make_unique<sparsa_csr>(sparsa_csr{lu.lower});
    auto made_upper = std::make_unique<sparsa_csr>(sparsa_csr{lu.upper});
    sparsa::copy(lu.row_steps, rows);
    sparsa::copy(lu.column_steps, columns);
    *lower = made_lower.release();
    *upper = made_upper.release();
  });
}

sparsa_status sparsa_factorization_describe(const sparsa_factorization* factors,
                                            sparsa_factorization_info* info) {
  return guarded(__func__, [&] {
    const sparsa::Factorization& self = object(factors, "factors");
    sparsa_factorization_info& out = sized(info, "info");
    out.kind = name_of(self.kind()).data();  // NOLINT(bugprone-suspicious-stringview-data-usage)
    out.engine = self.engine();
    out.entries = self.entries();
    out.singular = self.singular() ? 1 : 0;
  });
}

sparsa_status sparsa_operator_from_factorization(const sparsa_factorization* factors,
                                                 sparsa_operator** result) {
  return created(__func__, result, [&] { return object(factors, "factors").as_operator(); });
}

sparsa_status sparsa_factorization_free(sparsa_factorization* factors) { return freed(factors); }

sparsa_status sparsa_csr_schur_complement(const sparsa_csr* a, const sparsa_view* keep,
                                          const sparsa_view* complement) {
  return guarded(__func__, [&] {
    const sparsa::Csr& matrix = object(a, "a");
    const sparsa::ConstView kept = to_view(keep, "keep");
    const sparsa::View result = to_view(complement, "complement");
    if (result.rows != kept.rows || result.cols != kept.rows) {
      sparsa::detail::fail("complement must be ", sparsa::detail::shape_text(kept.rows, kept.rows),
                           ", but is ", sparsa::detail::shape_text(result));
    }
    sparsa::copy(sparsa::schur_complement(matrix, kept), result);
  });
}
