// Smoothers, as the weights w of steps x += w (b - A x) on a scaled level.
#pragma once

#include <vector>

#include "precond/amg/settings.hpp"

namespace sparsa::detail {

/// Past this radius a smoother takes the bound of 1, so a refresh need not estimate it again.
inline constexpr double radius_near_bound = 0.8;

/// `radius` estimates the largest eigenvalue from below; 1 is always above it.
std::vector<double> smoothing_weights(Smoother smoother, int steps, double radius);

}  // namespace sparsa::detail
