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
  /// b's part in the null space, over b.
  double inconsistency = 0;
  /// Whether it converged or, for an inconsistent b, found the least-squares answer.
  bool reached_target = false;
  std::vector<double> history;
};

/// The method and preconditioner of a solve, which may change in its course.
class Strategy {
 public:
  /// It works on the verifier's residual and correction.
  virtual Iteration& iteration() = 0;
  /// Whether each iterate is nearer to the answer than the last, whatever their residuals.
  virtual bool error_always_falls() const = 0;
  /// After how many iterations without real progress, and after how many in all for a run that is
  /// to gain `digits`, it wants a `remedy`; 0 for never.
  virtual Index patience() const = 0;
  virtual Index allowance(double digits) const = 0;
  /// Changes something for a solve that is failing. False if nothing is left to try.
  virtual bool remedy() = 0;

 protected:
  Strategy() = default;
  ~Strategy() = default;
};

/// The row-scaled residual, and one at its rounding floor, may be this many times the tolerance.
inline constexpr double leeway = 1000;

/// `first` is what the verifier's `load` returned. Leaves the answers in the verifier.
std::vector<ColumnResult> refine(Verifier& verifier, Strategy& strategy,
                                 const Verifier::Checks& first, const Goal& goal,
                                 const std::function<bool(const Progress&)>& progress);

}  // namespace sparsa::detail
