// A run on A x = 0 from a random x. Unlike b, that has a component along every singular vector, so
// the run estimates the least singular value. What remains of x is in the numerical null space.
#pragma once

#include "lstsq/fit.hpp"

namespace sparsa::detail {

/// Of A D, where D is the scaling.
struct Trial {
  /// False if it was cut short, and shows nothing.
  bool finished = false;
  /// Empty columns take no part.
  bool full_rank = false;
  /// Whether small rows of A are not zero on what remains of x: large rows hid them from the run.
  bool blind = false;
  /// 1 over the least singular value that it met.
  double inverse = 0;
};

Trial run_trial(LstsqProblem& problem, bool scaled, Index maxiter, const KeepGoing& keep_going);

/// 1 over the least singular value that a run has met.
inline double inverse_norm(const kernels::LstsqGauge& gauge) {
  return std::isnan(gauge.inverse.squared) ? HUGE_VAL : std::sqrt(gauge.inverse.squared);
}

}  // namespace sparsa::detail
