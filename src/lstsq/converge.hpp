// Takes each answer as far as it must go: more runs, double precision, and at last factors.
#pragma once

#include "lstsq/fallback_policy.hpp"

namespace sparsa::detail {

/// For 1 to 32 columns, on any devices. x gets the best answers.
std::vector<LstsqOutcome> converge(LstsqFallbackPolicy& policy, ConstView b,
                                   std::optional<ConstView> x0, View x);

}  // namespace sparsa::detail
