#include "solve/verify/trust.hpp"

#include <algorithm>

namespace sparsa::detail {
namespace {

/// Assumed for a matrix that may be indefinite, whose entries say nothing of its least eigenvalue.
constexpr double unknown_condition = 1e8;
/// Under this contrast of coefficients, the convergence rate reflects even the smallest eigenvalue.
constexpr double mild_contrast = 100;
/// A row dominant by this fraction anchors its connected part, like a boundary condition.
constexpr double firm_ground = 1e-2;
/// If more than this fraction of the row sums differ in sign from the diagonal, the matrix is
/// shifted (Helmholtz) or its unknowns have different units, and constants are not its near-null
/// space. Likewise if as many rows are far from diagonally dominant, as in systems of PDEs.
constexpr double most_opposed = 0.25;
/// Multigrid that needs more products for each digit is missing some modes. The limit is lower if
/// most row sums are not zero: such a matrix is either easy, like a mass matrix, or has near-null
/// modes that multigrid does not know.
constexpr double slowest_pace = 10;
constexpr double slowest_unbalanced_pace = 3;
/// Rounding leaves a singular system a little inconsistent, so an iteration diverges some way above
/// rounding level. No more than this is asked of one whose null space is not projected out.
constexpr double most_singular_condition = 1e4;

}  // namespace

Trust trust_in(const Choice& choice, const MatrixProperties& properties, const Findings& found,
               double epsilon) {
  Trust trust;
  const bool grounded = found.nullspace_sought ? found.nullity == 0 : !properties.has_closed_head;
  trust.dominant = grounded && properties.zero_diagonal_row < 0 && properties.empty_row < 0 &&
                   dominates_weakly(properties, epsilon);
  trust.regular = trust.dominant && properties.dominance >= firm_ground;
  if (properties.coupling < 1) trust.condition_bound = 1 / (1 - properties.coupling);
  trust.to_scale = choice.node->profile().to_scale;
  if (choice.is_direct()) {
    trust.complete = true;
    if (found.doubtful_factors) trust.suspected_condition = INFINITY;
    return trust;
  }

  // Even multigrid may aggregate two stiff regions across a soft layer. The condition number of
  // such a region's mode is about the contrast times its volume over its surface.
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
  if (found.null_space_left_out) {
    trust.complete = trust.null_space_left_out = true;
    trust.slowest_pace = slowest_pace;
    trust.suspected_condition = std::min(trust.suspected_condition, most_singular_condition);
  }
  return trust;
}

}  // namespace sparsa::detail
