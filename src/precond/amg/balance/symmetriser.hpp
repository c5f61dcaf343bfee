// The row weights that make a matrix symmetric, if it was so before its rows were scaled. Across a
// jump of many decades multigrid converges quickly only with exact weights. With a halo, it is
// collective.
#pragma once

#include "precond/amg/balance/weights.hpp"

namespace sparsa::detail {

/// Corrects the left weights in place, for a matrix whose entries all pull. They are found along a
/// spanning forest, so they mean nothing for any other matrix, and must be checked. False if the
/// rows then span too many decades, as they do where convection has a potential.
bool symmetrise(const BothWays& a, const Weights& weights);

}  // namespace sparsa::detail
