// From the columns' results to the report that the caller reads.
#pragma once

#include "solve/refinement.hpp"

namespace sparsa::detail {

/// Sets the outcome, the message, the history and the columns.
void summarize(Report& report, const std::vector<ColumnResult>& results, Dtype dtype);

}  // namespace sparsa::detail
