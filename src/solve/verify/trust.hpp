// How far the cheap signs of an answer's error can be believed. A correction M r shows the error
// only in the modes that M and the iteration have reached, and a nearly null mode may hide from
// both.
#pragma once

#include <cmath>

#include "solve/select/candidates.hpp"

namespace sparsa::detail {

struct Trust {
  /// Whether M reaches every mode that is not suspected, provided that the iteration takes at most
  /// so many products for a digit.
  bool complete = false;
  double slowest_pace = INFINITY;
  /// The condition number that the matrix gives cause to suspect.
  double suspected_condition = 1;
  /// One that it is sure not to exceed.
  double condition_bound = INFINITY;
  /// Whether the diagonal dominates weakly, and no null space is known.
  bool dominant = false;
  /// Whether the matrix is sure to be regular, however ill-conditioned.
  bool regular = false;
  /// Whether a null vector has been found that M knows nothing of, and may magnify.
  bool singular = false;
  /// Whether M r has the scale of the error, which a caller's M need not give it.
  bool to_scale = true;
};

/// What set-up has found beside the matrix's traits.
struct Findings {
  /// Over all ranks.
  Index rows;
  /// The nearly null modes that the hierarchy has had to leave out.
  Index dropped_modes;
  /// Whether the caller named the softest modes.
  bool modes_given;
  /// The dimension of the null space that is known, and whether one was looked for.
  Index nullity;
  bool nullspace_sought;
  /// Whether the factors are those of a matrix that is nearly singular, or of one beside it.
  bool doubtful_factors;
};

Trust trust_in(const Choice& choice, const MatrixProperties& properties, const Findings& found,
               double epsilon);

}  // namespace sparsa::detail
