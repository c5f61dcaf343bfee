// From the columns' results to the report that the caller reads.
#pragma once

#include "solve/resolved_options.hpp"
#include "solve/verify/refinement.hpp"

namespace sparsa::detail {

/// What the advice after a failure depends on.
struct Circumstances {
  Dtype dtype;
  const ResolvedOptions& resolved;
  /// The latest choice, and the attempts so far.
  const Choice& choice;
  const std::vector<AttemptRecord>& attempts;
  /// Why the direct solver was of no use, if that is known.
  std::string refusal;
};

/// Sets the method, the preconditioner and its tree.
void name_choice(Report& report, const Choice& choice, const ResolvedOptions& resolved);

/// Sets the attempts, the outcome, the message, the history and the columns.
void summarize(Report& report, const std::vector<ColumnResult>& results,
               const Circumstances& circumstances);

}  // namespace sparsa::detail
