// Separators of the vertices at one distance from a landmark. In a grid they run diagonally, which
// fills much less than the straight cuts that coarsening finds. They separate any part of the graph
// too, so one set of searches serves the whole dissection.
#pragma once

#include <optional>

#include "direct/ordering/host/separator.hpp"

namespace sparsa::detail {

inline constexpr int landmark_count = 8;
/// A distance too large for its type is capped, which leaves every lower level a separator.
using LandmarkDistances = std::array<std::int16_t, landmark_count>;

/// Appends the vertices that `seed` reaches to `queue`, nearest first, and returns its new end.
/// Their `distances` must have been negative.
int* search_breadth_first(const HostGraph& graph, int seed, int* distances, int* queue);

/// Chooses landmarks far apart in a connected graph. Vertex v's distances go to `table[names[v]]`.
void measure_from_landmarks(const HostGraph& graph, const int* names, LandmarkDistances* table);

/// The best level set, refined, unless it costs `limit` or more before that.
std::optional<HostSeparator> level_set_separator(const HostGraph& graph, const int* names,
                                                 const LandmarkDistances* table, double limit);

}  // namespace sparsa::detail
