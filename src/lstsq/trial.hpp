// A run on A x = 0 from a random x. Unlike a run on b, it meets every singular vector, so it shows
// the least singular value, and what it leaves of x lies in the null space or seems to.
#pragma once

#include "lstsq/fit.hpp"

namespace sparsa::detail {

/// Of A D, where D is the scaling.
struct Trial {
  /// False if it was cut short, and shows nothing.
  bool finished = false;
  /// Empty columns take no part.
  bool full_rank = false;
  /// Whether light rows do not vanish on what is left, so that heavy ones have hidden them.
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
