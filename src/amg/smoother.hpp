// Smoothers, as the weights w of steps x += w (b - A x) on a scaled level.
#pragma once

#include <vector>

#include "amg/settings.hpp"

namespace sparsa::detail {

inline constexpr int most_smoothing_steps = 6;

/// `radius` estimates the largest eigenvalue from below; 1 is always above it.
std::vector<double> smoothing_weights(Smoother smoother, int steps, double radius);

}  // namespace sparsa::detail
