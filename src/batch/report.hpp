// From the members' statuses to the report that the caller reads.
#pragma once

#include <sparsa/batch.hpp>

#include "batch/kernels/batch.hpp"

namespace sparsa::detail {

/// With its outcomes and its message.
BatchReport batch_report(const std::vector<kernels::MemberStatus>& statuses, Dtype dtype);

}  // namespace sparsa::detail
