#include "lstsq/scaling.hpp"

#include <iomanip>

#include "core/message.hpp"

namespace sparsa::detail {
namespace {

/// Below this spread of the norms, scaling would not repay the trial.
constexpr double worthwhile_spread = 10;

}  // namespace

ScalingChoice choose_scaling(LstsqProblem& problem, const ReadLstsqOptions& options,
                             const KeepGoing& keep_going) {
  const bool stored = problem.a.matrix() != nullptr;
  if (options.scaling == LstsqScaling::columns && !stored) {
    fail("scaling \"columns\" needs a matrix: the norms of an operator's columns are not known");
  }
  if (options.scaling != LstsqScaling::automatic)
    return {options.scaling == LstsqScaling::columns, "The scaling was stated."};
  if (!stored) return {false, "The norms of an operator's columns are not known."};
  if (problem.a.rows() < problem.a.cols()) {
    return {false, "The matrix is wide, so scaling would not give the least x."};
  }
  const std::string spread =
      join("The columns' norms differ by a factor of ", std::setprecision(2), problem.spread());
  if (problem.spread() <= worthwhile_spread) return {false, spread + ", too little to scale them."};
  // If only a small damping makes x unique, a scaled run would stop too soon.
  LstsqProblem undamped(*problem.a.matrix(), problem.a.dtype(), 0);
  // Nor is the trial worth more iterations than the damping allows an unscaled run to need.
  const double most = std::min(static_cast<double>(problem.iteration_limit(options.maxiter)),
                               100 + 20 * problem.norms().all / problem.damp);
  const Trial trial =
      run_trial(undamped, true, static_cast<Index>(std::min(most, 1e18)), keep_going);
  if (trial.full_rank) {
    return {true, spread + ", and a trial showed them to be independent.",
            problem.damp == 0 ? std::optional(trial) : std::nullopt};
  }
  return {false, spread + ", but a trial did not show them to be independent."};
}

}  // namespace sparsa::detail
