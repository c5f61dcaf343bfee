// Runs a method, again if need be, until the recomputed residuals meet the tolerance.
#pragma once

#include <sparsa/lstsq.hpp>

#include "lstsq/fit.hpp"

namespace sparsa::detail {

struct LstsqGoal {
  LstsqGoal(const LstsqOptions& options, const LstsqProblem& problem);

  double rtol;
  /// The normal residual, over |b|, that is enough once rounding has stopped the progress.
  double at_precision_limit;
  /// What a first run seeks. The part of r along a singular value below it goes unseen, so by
  /// default it is as low as is safe from the rounding of a zero one.
  double first_aim;
  Index maxiter;
};

struct LstsqOutcome : Outcome {
  double normal_residual = 0;
  /// Whether it failed because penalty rows hide the others.
  bool swamped = false;
  std::vector<double> history;
};

/// For 1 to 32 columns, on any devices. x gets the best answers.
std::vector<LstsqOutcome> converge(LstsqProblem& problem, const FitSetup& setup,
                                   const LstsqGoal& goal, ConstView b, std::optional<ConstView> x0,
                                   View x);

}  // namespace sparsa::detail
