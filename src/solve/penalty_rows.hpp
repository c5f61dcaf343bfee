// Recognises a matrix of ordinary rows and some that are far heavier, as penalties make them.
#pragma once

#include <optional>
#include <sparsa/view.hpp>
#include <vector>

namespace sparsa::detail {

/// The magnitudes of a few thousand elements, evenly spaced, of a vector on any device.
std::vector<double> sampled_magnitudes(ConstView vector);

/// From a sample of the rows' norms and the largest of all: a norm that parts the ordinary rows
/// from the penalties, if there are any. Rows that decay smoothly have none, nor do a few tiny
/// ones.
std::optional<double> penalty_threshold(std::vector<double> norms, double largest);

}  // namespace sparsa::detail
