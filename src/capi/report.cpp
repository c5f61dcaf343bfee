// sparsa.h: reports and their details.
#include "capi/report.hpp"

#include "capi/arguments.hpp"
#include "core/message.hpp"

using namespace sparsa::capi;

namespace {

template <class Struct>
void fill_outcome(const sparsa::Outcome& outcome, Struct& filled) {
  filled.converged = outcome.converged ? 1 : 0;
  filled.iterations = outcome.iterations;
  filled.residual = outcome.residual;
  copy_text(outcome.reason, filled.reason);
  if (filled.struct_size >= int64_t{sizeof(Struct)}) filled.error = outcome.error;
}

template <class T>
const T& item_at(const std::vector<T>& items, const char* plural, int64_t position,
                 const char* name = "index") {
  if (position < 0 || position >= std::ssize(items)) {
    sparsa::detail::fail(name, " is ", position, ", but the ", plural, " number ", items.size());
  }
  return items[position];
}

}  // namespace

void sparsa::capi::fill_report(const Report& report, sparsa_report* filled,
                               sparsa_details** details) {
  if (details != nullptr) *details = new sparsa_details{report};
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
  filled->normal_residual = 0;
}

std::function<bool(const sparsa::Progress&)> sparsa::capi::calling(sparsa_callback callback,
                                                                   void* context) {
  if (callback == nullptr) return nullptr;
  return [callback, context](const Progress& now) {
    return callback(context, now.iterations, now.residual) != 0;
  };
}

sparsa_status sparsa_details_outcome(const sparsa_details* details, int64_t column,
                                     sparsa_outcome* outcome) {
  return guarded(__func__, [&] {
    sparsa_outcome& filled = sized(outcome, "outcome");
    fill_outcome(item_at(object(details, "details").columns, "columns", column, "column"), filled);
  });
}

sparsa_status sparsa_details_attempt(const sparsa_details* details, int64_t index,
                                     sparsa_attempt* attempt) {
  return guarded(__func__, [&] {
    sparsa_attempt& filled = sized(attempt, "attempt");
    const auto& found = item_at(object(details, "details").attempts, "attempts", index);
    filled.iterations = found.iterations;
    filled.residual = found.residual;
    filled.seconds = found.seconds;
    copy_text(found.method, filled.method);
    copy_text(found.preconditioner, filled.preconditioner);
    copy_text(found.reason, filled.reason);
  });
}

sparsa_status sparsa_details_history(const sparsa_details* details, double* history,
                                     int64_t capacity, int64_t* count) {
  return guarded(__func__, [&] {
    check_list(history, "history", capacity, count);
    fill_list(object(details, "details").history, history, capacity, count);
  });
}

sparsa_status sparsa_details_tree(const sparsa_details* details, char* text, int64_t capacity,
                                  int64_t* count) {
  return guarded(__func__, [&] {
    check_list(text, "text", capacity, count);
    const std::string lines = object(details, "details").tree.text();
    *count = std::ssize(lines) + 1;
    if (capacity > 0) text[lines.copy(text, capacity - 1)] = '\0';
  });
}

sparsa_status sparsa_details_hierarchy(const sparsa_details* details, sparsa_hierarchy* hierarchy) {
  return guarded(__func__, [&] {
    sparsa_hierarchy& filled = sized(hierarchy, "hierarchy");
    const sparsa::Hierarchy& found = object(details, "details").hierarchy;
    copy_text(found.description(), filled.description);
    filled.levels = std::ssize(found.levels);
    filled.operator_complexity = found.operator_complexity;
    filled.grid_complexity = found.grid_complexity;
    filled.bytes = found.bytes;
    copy_text(found.smoother, filled.smoother);
    copy_text(found.precision, filled.precision);
    filled.stages = std::ssize(found.stages);
  });
}

sparsa_status sparsa_details_level(const sparsa_details* details, int64_t index,
                                   sparsa_level* level) {
  return guarded(__func__, [&] {
    sparsa_level& filled = sized(level, "level");
    const auto& found = item_at(object(details, "details").hierarchy.levels, "levels", index);
    filled.rows = found.rows;
    filled.nnz = found.nnz;
    filled.block_size = found.block_size;
    copy_text(found.method, filled.method);
  });
}

sparsa_status sparsa_details_stage(const sparsa_details* details, int64_t index,
                                   sparsa_stage* stage) {
  return guarded(__func__, [&] {
    sparsa_stage& filled = sized(stage, "stage");
    const auto& found = item_at(object(details, "details").hierarchy.stages, "stages", index);
    filled.seconds = found.seconds;
    copy_text(found.name, filled.name);
  });
}

sparsa_status sparsa_details_free(sparsa_details* details) { return freed(details); }
