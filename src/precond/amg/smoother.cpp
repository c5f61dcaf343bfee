#include "precond/amg/smoother.hpp"

#include <cmath>
#include <numbers>

namespace sparsa::detail {

std::vector<double> smoothing_weights(Smoother smoother, int steps, double radius) {
  // Any weight under 2 converges. 4/3 damps the upper half of the spectrum best, and a pair can
  // reach lower.
  std::vector<double> weights(steps, 4.0 / 3);
  if (smoother == Smoother::l1_jacobi) return steps == 2 ? std::vector{1.275, 1.8} : weights;

  // The reciprocal roots of the Chebyshev polynomial on the upper part of the spectrum.
  const double high = radius > radius_near_bound ? 1 : 1.08 * radius;
  const double low = high / (5 * steps);
  for (int k = 0; k < steps; ++k) {
    const double angle = std::numbers::pi * (k + 0.5) / steps;
    weights[k] = 2 / (high + low + (high - low) * std::cos(angle));
  }
  return weights;
}

}  // namespace sparsa::detail
