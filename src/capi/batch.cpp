// sparsa.h: batches of small systems.
#include <sparsa/batch.hpp>

#include "capi/arguments.hpp"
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
                                        sparsa_batch_outcome* outcomes) {
  return guarded(__func__, [&] {
    const sparsa::View members = to_view(values, "values");
    if (members.rows > 0) check_optional(outcomes, "outcomes");
    std::optional<sparsa::ConstView> start;
    if (x0 != nullptr) start = to_view(x0, "x0");
    try {
      fill_outcomes(
          object(solver, "solver").solve_into(members, to_view(b, "b"), to_view(x, "x"), start),
          outcomes);
    } catch (const sparsa::BatchConvergenceError& error) {
      fill_outcomes(error.batch_report(), outcomes);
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
