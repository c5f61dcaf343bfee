// sparsa.h: solvers.
#include <sparsa/solver.hpp>

#include "capi/arguments.hpp"
#include "capi/operator.hpp"
#include "capi/report.hpp"
#include "capi/solver_options.hpp"

struct sparsa_solver {
  sparsa::Solver value;
};

using namespace sparsa::capi;

namespace {

sparsa::Observer observing(sparsa_observer observer, void* context) {
  if (observer == nullptr) return nullptr;
  return [observer, context](const sparsa::Progress& now, sparsa::ConstView x) {
    const sparsa_view iterate = from_view(x);
    call_back("the observer",
              [&] { return observer(context, now.iterations, now.residual, &iterate); });
  };
}

sparsa_status solve(const char* function, sparsa_solver* solver, sparsa_op op, const sparsa_view* b,
                    const sparsa_view* x, const sparsa_view* x0, sparsa_report* report) {
  return guarded(function, [&] {
    check_optional(report, "report");
    const auto start = to_optional_view(x0, "x0");
    try {
      fill_report(
          object(solver, "solver").solve_into(to_view(b, "b"), to_view(x, "x"), start, to_op(op)),
          report);
    } catch (const sparsa::ConvergenceError& error) {
      fill_report(error.report(), report);
      throw;
    }
  });
}

}  // namespace

sparsa_status sparsa_solver_create(const sparsa_csr* a, const sparsa_solver_options* options,
                                   sparsa_solver** result) {
  return created(__func__, result,
                 [&] { return sparsa::Solver(object(a, "a"), given_or_default(options)); });
}

sparsa_status sparsa_solver_from_operator(const sparsa_operator* a,
                                          const sparsa_solver_options* options,
                                          sparsa_solver** result) {
  return created(__func__, result,
                 [&] { return sparsa::Solver(object(a, "a"), given_or_default(options)); });
}

sparsa_status sparsa_solver_solve(sparsa_solver* solver, const sparsa_view* b, const sparsa_view* x,
                                  const sparsa_view* x0, sparsa_report* report) {
  return solve(__func__, solver, SPARSA_OP_NONE, b, x, x0, report);
}

sparsa_status sparsa_solver_solve_op(sparsa_solver* solver, sparsa_op op, const sparsa_view* b,
                                     const sparsa_view* x, const sparsa_view* x0,
                                     sparsa_report* report) {
  return solve(__func__, solver, op, b, x, x0, report);
}

sparsa_status sparsa_solver_update(sparsa_solver* solver, const sparsa_view* values) {
  return guarded(__func__, [&] { object(solver, "solver").update(to_view(values, "values")); });
}

sparsa_status sparsa_solver_update_csr(sparsa_solver* solver, const sparsa_csr* a) {
  return guarded(__func__, [&] { object(solver, "solver").update(object(a, "a")); });
}

sparsa_status sparsa_solver_observe(sparsa_solver* solver, sparsa_observer observer,
                                    void* context) {
  return guarded(__func__, [&] { object(solver, "solver").observe(observing(observer, context)); });
}

sparsa_status sparsa_solver_matrix(const sparsa_solver* solver, sparsa_csr** result) {
  return created(__func__, result, [&] { return object(solver, "solver").matrix(); });
}

sparsa_status sparsa_solver_describe(const sparsa_solver* solver, sparsa_solver_info* info) {
  return guarded(__func__, [&] {
    const sparsa::Solver& described = object(solver, "solver");
    sparsa_solver_info& filled = sized(info, "info");
    filled.rows = described.rows();
    filled.dtype = from_dtype(described.dtype());
    filled.device = from_device(described.device());
  });
}

sparsa_status sparsa_solver_report(const sparsa_solver* solver, sparsa_report* report) {
  return guarded(__func__,
                 [&] { fill_report(object(solver, "solver").report(), &sized(report, "report")); });
}

sparsa_status sparsa_solver_details(const sparsa_solver* solver, sparsa_details** result) {
  return created(__func__, result, [&] { return object(solver, "solver").report(); });
}

sparsa_status sparsa_operator_from_solver(const sparsa_solver* solver, sparsa_operator** result) {
  return created(__func__, result, [&] { return object(solver, "solver").as_operator(); });
}

sparsa_status sparsa_solver_free(sparsa_solver* solver) { return freed(solver); }
