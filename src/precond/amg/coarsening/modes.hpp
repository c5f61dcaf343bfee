// The near-null-space vectors that aggregation keeps exactly on every level.
#pragma once

#include "precond/amg/coarsening/aggregation.hpp"
#include "precond/amg/settings.hpp"

namespace sparsa::detail {

/// The finest level's: those given, the rigid-body modes, or translations. An empty block stands
/// for one vector of ones.
Block first_modes(const BlockMatrix& a, const AmgSettings& settings);

/// The vector of ones, smoothed so that it follows the scales and phases of a scalar matrix's rows.
Block relax_ones(const BlockMatrix& a, const Scaling& scaling, double radius);

/// The modes are `values` times each aggregate's rows of `coarse_modes`.
struct Tentative {
  Block values;
  Block coarse_modes;
};

/// Each aggregate gets `width` unknowns, which hold its first modes that are independent.
Tentative factor_modes(const BlockMatrix& a, const Scaling& scaling, const Aggregates& aggregates,
                       const Block& modes, int width);

}  // namespace sparsa::detail
