// Cuts along the level sets of distances from a graph's corners. In a grid these are the diagonal
// planes, which are smaller than those along the axes and which coarsening does not find.
#pragma once

#include "direct/ordering/device/kernels/cuts.hpp"
#include "direct/ordering/device/parts.hpp"

namespace sparsa::detail::nested {

struct Landmarks {
  /// None for a graph that is long and thin.
  int count = 0;
  /// Above the greatest distance.
  int depth = 0;
  /// An int for each vertex and landmark.
  Buffer distances;
  /// For each vertex of the whole graph, its int row of those.
  Buffer rows;
};

/// Each part, which must be connected, gets its own. `rows` is left for the caller to set.
Landmarks find_landmarks(const Parts& graph, const std::vector<Span>& steps);

/// Replaces the last trial of `cuts`, before their first round.
void cut_at_level_sets(const Landmarks& landmarks, const Parts& graph, const kernel::CutsRef& cuts);

}  // namespace sparsa::detail::nested
