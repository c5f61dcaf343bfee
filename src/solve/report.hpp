// From the columns' results to the report that the caller reads.
#pragma once

#include "solve/resolved_options.hpp"
#include "solve/verify/convergence_test.hpp"

namespace sparsa::detail {

/// What the advice after a failure depends on.
struct Circumstances {
  Dtype dtype;
  const ResolvedOptions& resolved;
  /// Why the direct solver was of no use, if that is known.
  std::string refusal;
};

/// Sets the outcome, the message, the history and the columns, in a report that has its attempts.
void summarize(Report& report, const std::vector<ColumnResult>& results,
               const Circumstances& circumstances);

}  // namespace sparsa::detail
