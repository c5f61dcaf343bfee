#include "solve/verify/trust.hpp"

#include <algorithm>

namespace sparsa::detail {
namespace {

/// Of a matrix that may be indefinite, whose entries say nothing of its least eigenvalue.
constexpr double unknown_condition = 1e8;
/// Under this contrast, no mode is softer than the iteration's pace shows.
constexpr double mild_contrast = 100;
/// A row that dominates by this share of its diagonal grounds the unknowns that are tied to it.
constexpr double firm_ground = 1e-2;
/// Past this share of rows whose sums oppose their diagonals, the matrix is shifted, as for waves,
/// or its unknowns are in unlike units. Then the constants are not its softest modes. Nor are they
/// if as many diagonals are outweighed, as in a system of equations.
constexpr double most_opposed = 0.25;
/// With more products for a digit, multigrid is missing some modes. Rows that do not sum to zero
/// either are easy, as with a mass matrix, or have softest modes that it does not know.
constexpr double slowest_pace = 10;
constexpr double slowest_unbalanced_pace = 3;

}  // namespace

Trust trust_in(const Choice& choice, const MatrixProperties& properties, const Findings& found,
               double epsilon) {
  Trust trust;
  const bool grounded = found.nullspace_sought ? found.nullity == 0 : !properties.has_closed_head;
  trust.dominant = grounded && properties.zero_diagonal_row < 0 && properties.empty_row < 0 &&
                   properties.coupling <= 1 + 8 * epsilon;
  trust.regular = trust.dominant && properties.dominance >= firm_ground;
  if (properties.coupling < 1) trust.condition_bound = 1 / (1 - properties.coupling);
  trust.to_scale = choice.node->profile().to_scale;
  if (choice.is_direct()) {
    trust.complete = true;
    if (found.doubtful_factors) trust.suspected_condition = INFINITY;
    return trust;
  }

  // Even multigrid may join two stiff regions across a soft layer. A region's mode is softer than
  // the contrast by its volume over its surface.
  const bool leaks = trust.dominant && properties.dominance > 0;
  const double contrast = std::max(properties.contrast, leaks ? 1 / properties.dominance : 1);
  const double region = std::max(100.0, std::sqrt(static_cast<double>(found.rows)));
  const bool unknown = found.dropped_modes > found.nullity || !properties.has_one_sign();
  trust.suspected_condition =
      std::max(contrast > mild_contrast ? region * contrast : 1, unknown ? unknown_condition : 1);
  const bool knows_modes = properties.opposed_share <= most_opposed &&
                           (found.modes_given || properties.outweighed_share <= most_opposed);
  trust.complete = choice.has(amg_type) && !unknown && knows_modes;
  trust.slowest_pace = properties.unbalanced_share > 0.5 ? slowest_unbalanced_pace : slowest_pace;
  return trust;
}

}  // namespace sparsa::detail
