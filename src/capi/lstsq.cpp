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

void check_report(const sparsa_lstsq_report* report, sparsa::Index columns) {
  if (report == nullptr) return;
  sized(report, "report");
  if (columns > 0) check_optional(report->outcomes, "report->outcomes");
  check_list(report->history, "report->history", report->history_capacity, &report->history_count);
}

void fill_report(const sparsa::LstsqReport& report, sparsa_lstsq_report* filled) {
  if (filled == nullptr) return;
  fill_outcome(report, *filled);
  filled->normal_residual = report.normal_residual;
  filled->setup_seconds = report.setup_seconds;
  filled->solve_seconds = report.solve_seconds;
  copy_text(report.preconditioner, filled->scaling);
  copy_text(report.message, filled->message);
  copy_text(report.device, filled->device);
  fill_list(report.history, filled->history, filled->history_capacity, &filled->history_count);
  if (filled->outcomes == nullptr) return;
  for (sparsa_outcome* next = filled->outcomes; const sparsa::Outcome& column : report.columns) {
    next->struct_size = sizeof *next;
    fill_outcome(column, *next++);
  }
}

void solve(const sparsa::MatrixOrOperator& a, const sparsa_view* b, const sparsa_view* x,
           const sparsa_view* x0, const sparsa_lstsq_options* options,
           sparsa_lstsq_report* filled) {
  check_report(filled, to_view(b, "b").cols);
  std::optional<sparsa::ConstView> start;
  if (x0 != nullptr) start = to_view(x0, "x0");
  sparsa::LstsqReport report;
  try {
    sparsa::lstsq_into(a, to_view(b, "b"), to_view(x, "x"),
                       options != nullptr ? options->value : sparsa::LstsqOptions(), start,
                       &report);
  } catch (const sparsa::ConvergenceError&) {
    fill_report(report, filled);
    throw;
  }
  fill_report(report, filled);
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
                               sparsa_lstsq_report* report) {
  return guarded(__func__, [&] { solve(object(a, "a"), b, x, x0, options, report); });
}

sparsa_status sparsa_operator_lstsq(const sparsa_operator* a, const sparsa_view* b,
                                    const sparsa_view* x, const sparsa_view* x0,
                                    const sparsa_lstsq_options* options,
                                    sparsa_lstsq_report* report) {
  return guarded(__func__, [&] { solve(object(a, "a"), b, x, x0, options, report); });
}
