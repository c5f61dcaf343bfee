// sparsa.h: preconditioners.
#include <sparsa/preconditioner.hpp>

#include "capi/arguments.hpp"
#include "capi/operator.hpp"
#include "capi/report.hpp"
#include "capi/solver_options.hpp"

struct sparsa_preconditioner {
  sparsa::Preconditioner value;
};

using namespace sparsa::capi;

sparsa_status sparsa_preconditioner_create(const sparsa_csr* a, const char* kind,
                                           const sparsa_solver_options* options,
                                           sparsa_preconditioner** result) {
  return created(__func__, result, [&] {
    return sparsa::preconditioner(object(a, "a"), to_text(kind, "kind"), given_or_default(options));
  });
}

sparsa_status sparsa_preconditioner_apply(const sparsa_preconditioner* m, const sparsa_view* r,
                                          const sparsa_view* z) {
  return guarded(__func__, [&] { object(m, "m").apply_into(to_view(r, "r"), to_view(z, "z")); });
}

sparsa_status sparsa_preconditioner_update(sparsa_preconditioner* m, const sparsa_view* values) {
  return guarded(__func__, [&] { object(m, "m").update(to_view(values, "values")); });
}

sparsa_status sparsa_preconditioner_update_csr(sparsa_preconditioner* m, const sparsa_csr* a) {
  return guarded(__func__, [&] { object(m, "m").update(object(a, "a")); });
}

sparsa_status sparsa_preconditioner_matrix(const sparsa_preconditioner* m, sparsa_csr** result) {
  return created(__func__, result, [&] { return object(m, "m").matrix(); });
}

sparsa_status sparsa_preconditioner_details(const sparsa_preconditioner* m,
                                            sparsa_details** result) {
  return created(__func__, result, [&] {
    sparsa::Report report;
    report.hierarchy = object(m, "m").hierarchy();
    return report;
  });
}

sparsa_status sparsa_operator_from_preconditioner(const sparsa_preconditioner* m,
                                                  sparsa_operator** result) {
  return created(__func__, result, [&]() -> sparsa::LinearOperator { return object(m, "m"); });
}

sparsa_status sparsa_preconditioner_free(sparsa_preconditioner* m) { return freed(m); }
