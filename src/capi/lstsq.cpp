// sparsa.h: least squares.
#include <sparsa/lstsq.hpp>

#include "capi/arguments.hpp"
#include "capi/operator.hpp"
#include "capi/report.hpp"

struct sparsa_lstsq_options {
  sparsa::LstsqOptions value;
};

using namespace sparsa::capi;

namespace {

void fit(const sparsa::MatrixOrOperator& a, const sparsa_view* b, const sparsa_view* x,
         const sparsa_view* x0, const sparsa_lstsq_options* options, sparsa_report* filled,
         sparsa_details** details) {
  check_optional(filled, "report");
  sparsa::LstsqReport report;
  const auto fill = [&] {
    fill_report(report, filled, details);
    if (filled != nullptr) filled->normal_residual = report.normal_residual;
  };
  try {
    sparsa::lstsq_into(a, to_view(b, "b"), to_view(x, "x"),
                       options != nullptr ? options->value : sparsa::LstsqOptions(),
                       to_optional_view(x0, "x0"), &report);
  } catch (const sparsa::ConvergenceError&) {
    fill();
    throw;
  }
  fill();
}

}  // namespace

sparsa_status sparsa_lstsq_options_create(sparsa_lstsq_options** result) {
  return created(__func__, result, [] { return sparsa::LstsqOptions(); });
}

sparsa_status sparsa_lstsq_options_set(sparsa_lstsq_options* options, const char* name,
                                       const char* value) {
  return guarded(__func__, [&] {
    object(options, "options").set(to_text(name, "name"), to_text(value, "value"));
  });
}

sparsa_status sparsa_lstsq_options_free(sparsa_lstsq_options* options) { return freed(options); }

sparsa_status sparsa_csr_lstsq(const sparsa_csr* a, const sparsa_view* b, const sparsa_view* x,
                               const sparsa_view* x0, const sparsa_lstsq_options* options,
                               sparsa_report* report, sparsa_details** details) {
  return guarded(__func__, [&] { fit(object(a, "a"), b, x, x0, options, report, details); });
}

sparsa_status sparsa_operator_lstsq(const sparsa_operator* a, const sparsa_view* b,
                                    const sparsa_view* x, const sparsa_view* x0,
                                    const sparsa_lstsq_options* options, sparsa_report* report,
                                    sparsa_details** details) {
  return guarded(__func__, [&] { fit(object(a, "a"), b, x, x0, options, report, details); });
}
