// Moving each part's sides and separator to their steps, and making the next level's graph.
#pragma once

#include "direct/ordering/device/kernels/parts.hpp"

namespace sparsa::kernels::nested {

struct SumWeights {
  using Totals = TotalsOf<1>;
  const int* weights;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const { totals.add(0, weights[at.row]); }
};

struct CountSides {
  const int* sides;
  Index* counts;

  SPARSA_INLINE void operator()(Index v) const {
    counts[v] = pack_counts(sides[v] == 0 ? 1 : 0, sides[v] == 1 ? 1 : 0);
  }
};

/// The number of vertices on each side of each part.
struct SizeSides {
  PartsRef graph;
  const Index* before;
  int* sizes;

  SPARSA_INLINE void operator()(Index part) const {
    const Span all = graph.vertices_of(static_cast<int>(part));
    const Index both = before[all.end] - before[all.begin];
    sizes[2 * part] = low_count(both);
    sizes[2 * part + 1] = high_count(both);
  }
};

/// Where the vertices of one side of a part, or of its separator, go.
struct Destination {
  /// The first vertex of the part that is split.
  int source;
  int step;
  /// Their part in the next level, or -1 if they are cut no further; and its first vertex.
  int part;
  int vertex;
};

/// What is known of the whole graph's vertices. Those of one part or leaf have consecutive steps.
struct Placement {
  int* vertex_at;
  int* step_of;
  /// In the graph of parts, or -1.
  int* number_of;
};

struct SplitParts {
  /// All three are null for the whole graph, which is side 0 of one part.
  const int* part;
  const int* sides;
  const int* original;
  const Index* before;
  const Destination* destinations;
  Placement placement;
  int* next_part;
  int* next_original;

  SPARSA_INLINE void operator()(Index v) const {
    const Destination to = destinations[part != nullptr ? 3 * part[v] + sides[v] : 0];
    int rank = static_cast<int>(v) - to.source;
    if (part != nullptr) {
      const Index both = before[v] - before[to.source];
      const int low = low_count(both);
      const int high = high_count(both);
      rank = sides[v] == separator ? rank - low - high : sides[v] == 0 ? low : high;
    }
    const int vertex = part != nullptr ? original[v] : static_cast<int>(v);
    placement.vertex_at[to.step + rank] = vertex;
    placement.step_of[vertex] = to.step + rank;
    placement.number_of[vertex] = to.part < 0 ? -1 : to.vertex + rank;
    if (to.part < 0) return;
    next_part[to.vertex + rank] = to.part;
    next_original[to.vertex + rank] = vertex;
  }
};

/// Each list keeps the place that it has in the whole graph. An edge to a separator becomes a loop.
struct LinkParts {
  const Index* offsets;
  const int* columns;
  const int* weights;
  const int* original;
  const int* number_of;
  PartsRef graph;

  SPARSA_INLINE void operator()(Cell at) const {
    const int vertex = original[at.row];
    const Span list{static_cast<int>(offsets[vertex]), static_cast<int>(offsets[vertex + 1])};
    for (int edge = list.begin + at.lane; edge < list.end; edge += at.lanes) {
      const int u = number_of[columns[edge]];
      graph.neighbours[edge] = u >= 0 ? u : static_cast<int>(at.row);
    }
    if (at.lane != 0) return;
    graph.lists[at.row] = list;
    graph.weights[at.row] = weights[vertex];
  }
};

}  // namespace sparsa::kernels::nested
