// The prolongator of smoothed aggregation.
#pragma once

#include "precond/amg/coarsening/aggregation.hpp"

namespace sparsa::detail {

/// (I - weight D^-1 A) T. `tentative` has T's values, and is empty for ones. A weight of 0 gives T.
BlockMatrix smooth_prolongator(const BlockMatrix& a, const Scaling& scaling,
                               const Strength& strength, const Aggregates& aggregates,
                               const Block& tentative, double weight);

/// (I - weight D^-1 A) P, for a real scalar matrix whose mode is the vector of ones.
BlockMatrix smooth_again(const BlockMatrix& a, const Scaling& scaling, const Strength& strength,
                         const Aggregates& aggregates, const BlockMatrix& p, double weight);

}  // namespace sparsa::detail
