// Iterates, recomputes the residual, and iterates on that again, until each answer is proved good
// or no longer improves. A method's own residual drifts from the true one, so it decides nothing.
#pragma once

#include <sparsa/solver.hpp>

#include "krylov/iteration.hpp"
#include "solve/verifier.hpp"

namespace sparsa::detail {

struct Goal {
  double rtol;
  double atol;
  /// Whether the caller stated no tolerance, so that the rounding floor may count as success.
  bool floor_suffices;
  Index maxiter;
  double epsilon;
  /// The largest of 1 / the rows' norms.
  double heaviest_weight;
};

struct ColumnResult : Outcome {
  /// The relative tolerance that rtol and atol come to.
  double tolerance = 0;
  /// The relative residual with rows scaled to unit norm.
  double weighted_residual = 0;
  std::vector<double> history;
};

/// The row-scaled residual, and one at its rounding floor, may be this many times the tolerance.
inline constexpr double leeway = 1000;

/// `first` is what the verifier's `load` returned. Leaves the answers in the verifier.
std::vector<ColumnResult> refine(Verifier& verifier, Iteration& iteration,
                                 const Verifier::Checks& first, const Goal& goal,
                                 const std::function<bool(const Progress&)>& progress);

}  // namespace sparsa::detail
