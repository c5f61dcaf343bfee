// Finding the pieces that separators leave, giving them their steps, and making their graph.
#pragma once

#include "direct/ordering/device/kernels/parts.hpp"
#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels::nested {

/// Makes the whole graph one part, whose separator is the vertices of over `degree` neighbours.
struct SetHubsAside {
  using Totals = TotalsOf<1>;
  PatternRef edges;
  int degree;
  int* sides;
  int* original;

  SPARSA_INLINE void operator()(Cell at, Totals& hubs) const {
    const bool hub = edges.length(at.row) > degree;
    sides[at.row] = hub ? separator : 0;
    original[at.row] = static_cast<int>(at.row);
    hubs.add(0, hub ? 1 : 0);
  }
};

/// Union-find without locks. Each vertex points at a lower one of its piece, or is the piece's
/// root; so whatever the order of the threads, the lowest becomes the root.
struct Forest {
  PartsRef graph;
  const int* sides;
  int* parents;

  SPARSA_INLINE int root(int v) const {
    for (int parent = load_shared(parents + v); parent != v;) {
      const int next = load_shared(parents + parent);
      if (next != parent) store_shared(parents + v, next);
      v = parent;
      parent = next;
    }
    return v;
  }
};

struct PlantPieces {
  Forest forest;

  SPARSA_INLINE void operator()(Cell at) const {
    const Span list = forest.graph.lists[at.row];
    auto lowest = static_cast<int>(at.row);
    for (int edge = list.begin + at.lane; edge < list.end; edge += at.lanes) {
      const int u = forest.graph.neighbours[edge];
      if (u < lowest && forest.sides[u] != separator) lowest = u;
    }
    lowest = -at.max(-lowest);
    if (at.lane == 0) forest.parents[at.row] = lowest;
  }
};

struct UnitePieces {
  Forest forest;

  SPARSA_INLINE void operator()(Cell at) const {
    if (forest.sides[at.row] == separator) return;
    const Span list = forest.graph.lists[at.row];
    auto own = static_cast<int>(at.row);
    for (int edge = list.begin + at.lane; edge < list.end; edge += at.lanes) {
      const int u = forest.graph.neighbours[edge];
      if (u >= at.row || forest.sides[u] == separator) continue;
      own = forest.root(own);
      for (int other = forest.root(u); other != own;) {
        const int high = larger(own, other);
        own = smaller(own, other);
        const int found = atomic_cas(forest.parents + high, high, own);
        if (found == high) break;
        own = forest.root(own);
        other = forest.root(found);
      }
    }
  }
};

/// A piece's key is its root. A part's separator counts as a piece, and comes after all the others.
struct KeyPieces {
  Forest forest;
  int* keys;

  SPARSA_INLINE void operator()(Index v) const {
    keys[v] = forest.sides[v] == separator ? forest.graph.size + forest.graph.part[v]
                                           : forest.root(static_cast<int>(v));
  }
};

/// The vertices, in the order of their keys.
struct SortedPieces {
  PartsRef graph;
  const int* keys;
  const Index* vertices;
  /// For each place, the number of pieces that start before it and the weight that lies before it.
  Index* before;

  SPARSA_INLINE bool starts(Index place) const {
    return place == 0 || keys[place] != keys[place - 1];
  }
};

struct CountPieces {
  SortedPieces sorted;

  SPARSA_INLINE void operator()(Index place) const {
    const int weight = sorted.graph.weights[sorted.vertices[place]];
    sorted.before[place] = pack_counts(sorted.starts(place) ? 1 : 0, weight);
  }
};

struct Piece {
  int place;
  int weight_before;
  int part;
  /// Not a bool, whose padding would reach the host unset.
  int is_separator;
};

struct ListPieces {
  SortedPieces sorted;
  Piece* pieces;

  SPARSA_INLINE void operator()(Index place) const {
    if (!sorted.starts(place)) return;
    const Index before = sorted.before[place];
    pieces[low_count(before)] = {static_cast<int>(place), high_count(before),
                                 sorted.graph.part[sorted.vertices[place]],
                                 sorted.keys[place] >= sorted.graph.size ? 1 : 0};
  }
};

/// What to add to a place in a piece to get its step, and its vertex in the next level.
struct Destination {
  int to_step;
  int to_vertex;
  /// In the next level, or -1 if the piece is cut no further.
  int part;
};

struct MovePieces {
  SortedPieces sorted;
  const Destination* destinations;
  const int* original;
  /// Of the whole graph. A vertex's number is that in the next level, or -1.
  int* vertex_at;
  int* step_of;
  int* number_of;
  int* next_part;
  int* next_original;

  SPARSA_INLINE void operator()(Index place) const {
    const Destination to = destinations[low_count(sorted.before[place + 1]) - 1];
    const int vertex = original[sorted.vertices[place]];
    const int step = static_cast<int>(place) + to.to_step;
    const int number = to.part < 0 ? -1 : static_cast<int>(place) + to.to_vertex;
    vertex_at[step] = vertex;
    step_of[vertex] = step;
    number_of[vertex] = number;
    if (number < 0) return;
    next_part[number] = to.part;
    next_original[number] = vertex;
  }
};

/// Each list keeps the place that it has in the whole graph. An edge to a separator becomes a loop.
struct LinkParts {
  PatternRef edges;
  const int* weights;
  const int* original;
  const int* number_of;
  PartsRef graph;

  SPARSA_INLINE void operator()(Cell at) const {
    const int vertex = original[at.row];
    const Span list{static_cast<int>(edges.begin(vertex)), static_cast<int>(edges.end(vertex))};
    for (int edge = list.begin + at.lane; edge < list.end; edge += at.lanes) {
      const int u = number_of[edges.columns[edge]];
      graph.neighbours[edge] = u >= 0 ? u : static_cast<int>(at.row);
    }
    if (at.lane != 0) return;
    graph.lists[at.row] = list;
    graph.weights[at.row] = weights[vertex];
  }
};

}  // namespace sparsa::kernels::nested
