// Positive weights for the rows and columns of a real scalar matrix, and the search for those that
// it nearly annihilates from either side. With a halo, all is collective.
#pragma once

#include <optional>

#include "precond/amg/balance/kernels/balance.hpp"
#include "precond/amg/coarsening/block_matrix.hpp"

namespace sparsa::detail {

/// A double for each own row, and for each own column. Copies share them.
struct Weights {
  Buffer left;
  Buffer right;
};

/// A double of 1 for each of its rows.
Buffer unit_weights(const BlockMatrix& a);
/// diag(left) A diag(right), for any scalar matrix.
BlockMatrix weighted(const BlockMatrix& a, const Weights& weights);
/// A kernels::LineSums for each row.
Buffer line_sums(const BlockMatrix& a);

/// Each unknown's aggregate: as an int that is negative for none, and as a prolongator of ones.
struct Grouping {
  Buffer aggregate_of;
  BlockMatrix p;
};

/// Nothing if the matrix will not coarsen.
std::optional<Grouping> group_by_pulls(const BlockMatrix& a);
/// A coarse matrix, on the device where the rest of a search is quickest.
BlockMatrix on_host_if_small(const BlockMatrix& a);
/// Multiplies each weight by the factor of its aggregate. The factors may be on the host.
void spread_factors(const BlockMatrix& p, const Buffer& factors, const Buffer& weights);

/// A matrix with a positive diagonal, and its transpose.
struct BothWays {
  BlockMatrix rows;
  BlockMatrix columns;

  BothWays weighted(const Weights& weights) const;
};

/// The weights to be found. If they are `equal`, the matrix is symmetric, and its sides are one
/// buffer.
enum class Sides { left, both, equal };

/// Brings the weights, in place, near the solutions of A^T left = f and A right = g for positive f
/// and g. The rows and columns of the weighted matrix are then dominant.
///
/// It runs cycles of multilevel aggregation, as for a Markov chain (Horton and Leutenegger, 1994).
/// They correct by factors, so they need no more than the matrix's ratios to start from.
void settle_weights(const BothWays& a, Sides sides, const Weights& weights);
/// Only the smoothing of such a cycle.
void relax_left_weights(const BothWays& a, const Weights& weights);

}  // namespace sparsa::detail
