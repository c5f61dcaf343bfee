// sparsa.h: solvers and preconditioners, their options and their reports.
#include <sparsa/preconditioner.hpp>
#include <sparsa/solver.hpp>

#include "capi/arguments.hpp"
#include "capi/operator.hpp"
#include "capi/report.hpp"
#include "capi/solver_options.hpp"
#include "device/message.hpp"
#include "solve/options.hpp"

struct sparsa_solver {
  sparsa::Solver value;
};
struct sparsa_preconditioner {
  sparsa::Preconditioner value;
};

using namespace sparsa::capi;

namespace {

void fill_attempt(const sparsa::Attempt& attempt, sparsa_attempt& filled) {
  filled.iterations = attempt.iterations;
  filled.residual = attempt.residual;
  filled.seconds = attempt.seconds;
  copy_text(attempt.method, filled.method);
  copy_text(attempt.preconditioner, filled.preconditioner);
  copy_text(attempt.reason, filled.reason);
}

void fill_hierarchy(const sparsa::Hierarchy& hierarchy, sparsa_hierarchy& filled) {
  copy_text(hierarchy.describe(), filled.description);
  filled.levels = std::ssize(hierarchy.levels);
  filled.operator_complexity = hierarchy.operator_complexity;
  filled.grid_complexity = hierarchy.grid_complexity;
  filled.bytes = hierarchy.bytes;
  copy_text(hierarchy.smoother, filled.smoother);
  copy_text(hierarchy.precision, filled.precision);
  filled.stages = std::ssize(hierarchy.stages);
}

template <class T>
const T& part_at(const std::vector<T>& parts, int64_t index, const char* plural) {
  if (index < 0 || index >= std::ssize(parts)) {
    sparsa::detail::fail("index is ", index, ", but the hierarchy's ", plural, " number ",
                         parts.size());
  }
  return parts[index];
}

void fill_level(const sparsa::Hierarchy& hierarchy, int64_t index, sparsa_level& filled) {
  const sparsa::Hierarchy::Level& level = part_at(hierarchy.levels, index, "levels");
  filled.rows = level.rows;
  filled.nnz = level.nnz;
  filled.block_size = level.block_size;
  copy_text(level.method, filled.method);
}

void fill_stage(const sparsa::Hierarchy& hierarchy, int64_t index, sparsa_stage& filled) {
  const sparsa::Hierarchy::Stage& stage = part_at(hierarchy.stages, index, "stages");
  filled.seconds = stage.seconds;
  copy_text(stage.name, filled.name);
}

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
    std::optional<sparsa::ConstView> start;
    if (x0 != nullptr) start = to_view(x0, "x0");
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

void sparsa::capi::fill_report(const Report& report, sparsa_report* filled) {
  if (filled == nullptr) return;
  fill_outcome(report, *filled);
  filled->columns = std::ssize(report.columns);
  filled->setup_seconds = report.setup_seconds;
  filled->solve_seconds = report.solve_seconds;
  copy_text(report.method, filled->method);
  copy_text(report.preconditioner, filled->preconditioner);
  copy_text(report.device, filled->device);
  copy_text(report.message, filled->message);
  copy_text(report.reuse, filled->reuse);
  filled->attempts = std::ssize(report.attempts);
  copy_text(report.rationale, filled->rationale);
  filled->tolerance = report.tolerance;
}

std::function<bool(const sparsa::Progress&)> sparsa::capi::calling(sparsa_progress progress,
                                                                   void* context) {
  if (progress == nullptr) return nullptr;
  return [progress, context](const Progress& now) {
    return progress(context, now.iterations, now.residual) != 0;
  };
}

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

sparsa_status sparsa_solver_options_set_preconditioner(sparsa_solver_options* options,
                                                       const sparsa_operator* m) {
  return guarded(__func__, [&] {
    auto& preconditioner = object(options, "options").preconditioner;
    if (m != nullptr) {
      preconditioner = m->value;
    } else {
      preconditioner = "auto";
    }
  });
}

sparsa_status sparsa_solver_options_set_progress(sparsa_solver_options* options,
                                                 sparsa_progress progress, void* context) {
  return guarded(__func__,
                 [&] { object(options, "options").progress = calling(progress, context); });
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

sparsa_status sparsa_solver_outcome(const sparsa_solver* solver, int64_t column,
                                    sparsa_outcome* outcome) {
  return guarded(__func__, [&] {
    sparsa_outcome& filled = sized(outcome, "outcome");
    const auto columns = object(solver, "solver").report().columns;
    if (column < 0 || column >= std::ssize(columns)) {
      sparsa::detail::fail("column is ", column, ", but the latest solve had ", columns.size());
    }
    fill_outcome(columns[column], filled);
  });
}

sparsa_status sparsa_solver_attempt(const sparsa_solver* solver, int64_t index,
                                    sparsa_attempt* attempt) {
  return guarded(__func__, [&] {
    sparsa_attempt& filled = sized(attempt, "attempt");
    const auto attempts = object(solver, "solver").report().attempts;
    if (index < 0 || index >= std::ssize(attempts)) {
      sparsa::detail::fail("index is ", index, ", but the latest solve made ", attempts.size(),
                           attempts.size() == 1 ? " attempt" : " attempts");
    }
    fill_attempt(attempts[index], filled);
  });
}

sparsa_status sparsa_solver_history(const sparsa_solver* solver, double* history, int64_t capacity,
                                    int64_t* count) {
  return guarded(__func__, [&] {
    check_list(history, "history", capacity, count);
    fill_list(object(solver, "solver").report().history, history, capacity, count);
  });
}

sparsa_status sparsa_solver_hierarchy(const sparsa_solver* solver, sparsa_hierarchy* hierarchy) {
  return guarded(__func__, [&] {
    fill_hierarchy(object(solver, "solver").report().hierarchy, sized(hierarchy, "hierarchy"));
  });
}

sparsa_status sparsa_solver_level(const sparsa_solver* solver, int64_t index, sparsa_level* level) {
  return guarded(__func__, [&] {
    fill_level(object(solver, "solver").report().hierarchy, index, sized(level, "level"));
  });
}

sparsa_status sparsa_solver_stage(const sparsa_solver* solver, int64_t index, sparsa_stage* stage) {
  return guarded(__func__, [&] {
    fill_stage(object(solver, "solver").report().hierarchy, index, sized(stage, "stage"));
  });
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

sparsa_status sparsa_preconditioner_hierarchy(const sparsa_preconditioner* m,
                                              sparsa_hierarchy* hierarchy) {
  return guarded(
      __func__, [&] { fill_hierarchy(object(m, "m").hierarchy(), sized(hierarchy, "hierarchy")); });
}

sparsa_status sparsa_preconditioner_level(const sparsa_preconditioner* m, int64_t index,
                                          sparsa_level* level) {
  return guarded(__func__,
                 [&] { fill_level(object(m, "m").hierarchy(), index, sized(level, "level")); });
}

sparsa_status sparsa_preconditioner_stage(const sparsa_preconditioner* m, int64_t index,
                                          sparsa_stage* stage) {
  return guarded(__func__,
                 [&] { fill_stage(object(m, "m").hierarchy(), index, sized(stage, "stage")); });
}

sparsa_status sparsa_operator_from_preconditioner(const sparsa_preconditioner* m,
                                                  sparsa_operator** result) {
  return created(__func__, result, [&]() -> sparsa::LinearOperator { return object(m, "m"); });
}

sparsa_status sparsa_preconditioner_free(sparsa_preconditioner* m) { return freed(m); }
