// sparsa.h: solvers and preconditioners, and their options.
#include <sparsa/preconditioner.hpp>
#include <sparsa/solver.hpp>

#include "capi/arguments.hpp"
#include "capi/operator.hpp"
#include "capi/report.hpp"
#include "capi/solver_options.hpp"
#include "solve/options.hpp"

struct sparsa_solver {
  sparsa::Solver value;
};
struct sparsa_preconditioner {
  sparsa::Preconditioner value;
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

sparsa_status sparsa_solver_options_create(sparsa_solver_options** result) {
  return created(__func__, result, [] { return sparsa::SolverOptions(); });
}

sparsa_status sparsa_solver_options_set(sparsa_solver_options* options, const char* name,
                                        const char* value) {
  return guarded(__func__, [&] {
    object(options, "options").set(to_text(name, "name"), to_text(value, "value"));
  });
}

sparsa_status sparsa_solver_options_set_array(sparsa_solver_options* options, const char* name,
                                              const sparsa_view* array) {
  return guarded(__func__, [&] {
    sparsa::SolverOptions& target = object(options, "options");
    const std::string_view option = to_text(name, "name");
    sparsa::detail::check_choice("array option", option,
                                 {"nullspace", "near_nullspace", "coordinates"});
    std::optional<sparsa::Dense> copy;
    if (array != nullptr) copy.emplace(to_view(array, "array"));
    if (option != "nullspace") {
      (option == "coordinates" ? target.coordinates : target.near_nullspace) = std::move(copy);
    } else if (copy) {
      target.nullspace = std::move(*copy);
    } else {
      target.nullspace = "auto";
    }
  });
}

sparsa_status sparsa_solver_options_set_operator(sparsa_solver_options* options, const char* name,
                                                 const sparsa_operator* given) {
  return guarded(__func__, [&] {
    auto& preconditioner = object(options, "options").preconditioner;
    sparsa::detail::check_choice("operator option", to_text(name, "name"), {"preconditioner"});
    if (given != nullptr) {
      preconditioner = given->value;
    } else {
      preconditioner = "auto";
    }
  });
}

sparsa_status sparsa_solver_options_set_callback(sparsa_solver_options* options,
                                                 sparsa_callback callback, void* context) {
  return guarded(__func__,
                 [&] { object(options, "options").callback = calling(callback, context); });
}

sparsa_status sparsa_solver_options_free(sparsa_solver_options* options) { return freed(options); }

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

sparsa_status sparsa_solver_free(sparsa_solver* solver) { return freed(solver); }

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
