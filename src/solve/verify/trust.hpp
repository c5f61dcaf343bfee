// How reliable the cheap error indicators are. A correction M r shows the error only in the modes
// that M and the iteration have resolved, and both may miss a near-null mode.
#pragma once

#include <cmath>

#include "solve/select/candidates.hpp"

namespace sparsa::detail {

struct Trust {
  /// Whether M resolves every mode that `suspected_condition` does not cover, provided that the
  /// iteration takes at most `slowest_pace` products for each digit.
  bool complete = false;
  double slowest_pace = INFINITY;
  /// The condition number that the matrix's properties suggest.
  double suspected_condition = 1;
  /// A guaranteed upper bound on it.
  double condition_bound = INFINITY;
  /// Whether the diagonal dominates weakly, and no null space is known.
  bool dominant = false;
  /// Whether the matrix is certainly nonsingular, however ill-conditioned.
  bool regular = false;
  /// Whether a null vector has been found that M was not built for, and may amplify.
  bool singular = false;
  /// Whether M was built for the null space, which is not projected out.
  bool null_space_left_out = false;
  /// Whether M r has the scale of the error, which a caller's M need not give it.
  bool to_scale = true;
};

/// What set-up has found in addition to the matrix properties.
struct Findings {
  /// Over all ranks.
  Index rows;
  /// The nearly null modes that the hierarchy has had to leave out.
  Index dropped_modes;
  /// Whether the caller gave the near-null space.
  bool modes_given;
  /// The dimension of the null space that is known, and whether one was looked for.
  Index nullity;
  bool nullspace_sought;
  /// As Preconditioner::shows_null_space.
  bool null_space_left_out;
  /// Whether the factorisation found the matrix nearly singular, or is regularised.
  bool doubtful_factors;
};

/// Whether no row's other entries outweigh its diagonal, but for rounding.
inline bool dominates_weakly(const MatrixProperties& properties, double epsilon) {
  return properties.coupling <= 1 + 8 * epsilon;
}

Trust trust_in(const Choice& choice, const MatrixProperties& properties, const Findings& found,
               double epsilon);

}  // namespace sparsa::detail
