// Strength of connection between a level's nodes.
#pragma once

#include "dense/views.hpp"
#include "precond/amg/coarsening/kernels/strength.hpp"
#include "precond/amg/scaling.hpp"

namespace sparsa::detail {

struct Strength {
  /// A connection is strong from `threshold` times the largest in its row. With `by_blocks` its
  /// size is the block's norm; otherwise the matrix is scalar, and `mode` is one vector or empty.
  Strength(const BlockMatrix& a, const Scaling& scaling, bool by_blocks, const Block& mode,
           double threshold);

  kernels::StrengthRef ref() const { return {nodes->ref(), levels.as<std::uint8_t>()}; }

  PatternPtr nodes;
  HaloPtr halo;
  Buffer levels;
  /// As kernels::LargestCoupling leaves it.
  Buffer largest;
  double strong_connections = 0;
  /// The share of those that are strong for one side only, as where coefficients jump.
  double one_sided = 0;
  /// The ratio of positive couplings to negative ones, which is large with rotated anisotropy.
  double repelling = 0;
};

}  // namespace sparsa::detail
