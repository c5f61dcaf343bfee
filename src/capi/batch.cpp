// sparsa.h: batches of small systems.
#include <sparsa/batch.hpp>

#include "capi/arguments.hpp"
#include "capi/report.hpp"
#include "capi/solver_options.hpp"

struct sparsa_batch_solver {
  sparsa::BatchSolver value;
};

using namespace sparsa::capi;

namespace {

void fill_outcomes(const sparsa::BatchReport& report, sparsa_batch_outcome* outcomes) {
  if (outcomes == nullptr) return;
  std::ranges::transform(report.members, outcomes, [](const sparsa::BatchOutcome& member) {
    // NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): the texts are whole literals
    return sparsa_batch_outcome{
        sizeof(sparsa_batch_outcome), member.converged ? 1 : 0, member.iterations, member.residual,
        member.reason.data(),         member.method.data()};
    // NOLINTEND(bugprone-suspicious-stringview-data-usage)
  });
}

void fill_summary(const sparsa::BatchReport& batch, sparsa_report* filled) {
  if (filled == nullptr) return;
  sparsa::Report report;
  report.converged = batch.converged;
  report.reason = "tolerance";
  report.message = batch.message;
  report.device = batch.device;
  report.solve_seconds = batch.solve_seconds;
  const sparsa::BatchOutcome* worst = nullptr;
  for (const sparsa::BatchOutcome& member : batch.members) {
    report.iterations = std::max(report.iterations, member.iterations);
    report.error = std::max(report.error, member.error);
    // The first that failed, as in the message.
    if (worst == nullptr ||
        (worst->converged && (!member.converged || member.residual > worst->residual))) {
      worst = &member;
    }
  }
  if (worst != nullptr) {
    report.residual = worst->residual;
    report.reason = worst->reason;
    report.method = worst->method;
  }
  fill_report(report, filled);
  filled->columns = std::ssize(batch.members);
}

}  // namespace

sparsa_status sparsa_batch_solver_create(const sparsa_csr* pattern,
                                         const sparsa_solver_options* options,
                                         sparsa_batch_solver** result) {
  return created(__func__, result, [&] {
    return sparsa::BatchSolver(object(pattern, "pattern"), given_or_default(options));
  });
}

sparsa_status sparsa_batch_solver_solve(const sparsa_batch_solver* solver,
                                        const sparsa_view* values, const sparsa_view* b,
                                        const sparsa_view* x, const sparsa_view* x0,
                                        sparsa_batch_outcome* outcomes, sparsa_report* report) {
  return guarded(__func__, [&] {
    const sparsa::View members = to_view(values, "values");
    if (members.rows > 0) check_optional(outcomes, "outcomes");
    check_optional(report, "report");
    const auto fill = [&](const sparsa::BatchReport& batch) {
      fill_summary(batch, report);
      fill_outcomes(batch, outcomes);
    };
    try {
      fill(object(solver, "solver")
               .solve_into(members, to_view(b, "b"), to_view(x, "x"), to_optional_view(x0, "x0")));
    } catch (const sparsa::BatchConvergenceError& error) {
      fill(error.batch_report());
      throw;
    }
  });
}

sparsa_status sparsa_batch_solver_describe(const sparsa_batch_solver* solver,
                                           sparsa_batch_solver_info* info) {
  return guarded(__func__, [&] {
    const sparsa::BatchSolver& described = object(solver, "solver");
    sparsa_batch_solver_info& filled = sized(info, "info");
    filled.value_count = described.value_count();
    filled.rows = static_cast<int32_t>(described.rows());
    filled.device = from_device(described.device());
  });
}

sparsa_status sparsa_batch_solver_free(sparsa_batch_solver* solver) { return freed(solver); }
