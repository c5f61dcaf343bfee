// Distances from a few vertices, and cuts along their level sets.
#pragma once

#include "direct/ordering/device/kernels/cuts.hpp"

namespace sparsa::kernels::nested {

struct SearchState {
  int running;
  /// Three fronts, used in turn as a cut's tallies are.
  struct {
    int distance;
    int first;
    int count;
  } fronts[3];
};

/// Breadth-first searches from all landmarks at once. An item is vertex * landmarks + landmark.
struct Search {
  PartsRef graph;
  int landmarks;
  /// For each item; -1 until it is reached.
  int* distances;
  int* queue;
  SearchState* state;
};

struct StartSearch {
  Search search;

  SPARSA_INLINE void operator()(Index i) const { search.distances[search.queue[i]] = 0; }
};

/// The host does not know the front's size, so a fixed number of rows share it.
struct AdvanceSearch {
  Search search;
  int turn;
  int rows;

  SPARSA_INLINE void operator()(Cell at) const {
    const auto front = search.state->fronts[turn];
    auto& next = search.state->fronts[(turn + 1) % 3];
    const int last = front.first + front.count;
    if (at.row == 0 && at.lane == 0) {
      next.distance = front.distance + 1;
      next.first = last;
      search.state->fronts[(turn + 2) % 3].count = 0;
      if (front.count == 0) search.state->running = 0;
    }
    for (Index place = front.first + at.row; place < last; place += rows) {
      const int landmark = search.queue[place] % search.landmarks;
      const Span list = search.graph.lists[search.queue[place] / search.landmarks];
      for (int edge = list.begin + at.lane; edge < list.end; edge += at.lanes) {
        const int item = search.graph.neighbours[edge] * search.landmarks + landmark;
        // In a long list most were reached before, and a look is cheaper than an atomic.
        if (list.size() > 8 && load_shared(search.distances + item) >= 0) continue;
        if (atomic_cas(search.distances + item, -1, front.distance + 1) >= 0) continue;
        search.queue[last + atomic_add(&next.count, 1)] = item;
      }
    }
  }
};

/// Gives each vertex the most remote of those that it and its neighbours hold: the furthest from
/// the one landmark, and then that of the lowest degree.
struct SpreadRemotest {
  PartsRef graph;
  const int* distances;
  /// Null at first, when each holds itself.
  const Index* held;
  Index* next;

  SPARSA_INLINE Index remoteness(int v) const {
    if (held != nullptr) return held[v];
    return pack_counts(v, distances[v] << 8 | (255 - smaller(graph.lists[v].size(), 255)));
  }

  SPARSA_INLINE void operator()(Cell at) const {
    Index most = remoteness(static_cast<int>(at.row));
    const Span list = graph.lists[at.row];
    for (int edge = list.begin + at.lane; edge < list.end; edge += at.lanes) {
      most = larger(most, remoteness(graph.neighbours[edge]));
    }
    most = at.max(most);
    if (at.lane == 0) next[at.row] = most;
  }
};

/// Lists, in any order, the vertices that still hold themselves. Each comes with
/// a rank that is highest for a low degree, and then for a great distance.
struct ListCorners {
  const Index* held;
  int* count;
  Index* corners;

  SPARSA_INLINE void operator()(Index v) const {
    const int remoteness = high_count(held[v]);
    if (low_count(held[v]) != v) return;
    corners[atomic_add(count, 1)] =
        pack_counts(static_cast<int>(v), (remoteness & 255) << 20 | remoteness >> 8);
  }
};

/// An edge changes a distance by at most 1, so each level set separates any part.
struct LevelSets {
  PartsRef graph;
  /// From a vertex to its number in the whole graph, and from that to the one that was searched.
  const int* original;
  const int* searched;
  int landmarks;
  const int* distances;
  /// For each part and landmark: the distance of level 0, and the weights of `bins` levels. The
  /// first and the last also take all that lie beyond them.
  int* origins;
  int bins;
  int* weights;

  SPARSA_INLINE Index pair(Index v, int landmark) const {
    return Index{graph.part[v]} * landmarks + landmark;
  }
  SPARSA_INLINE int distance(Index v, int landmark) const {
    return distances[Index{searched[original[v]]} * landmarks + landmark];
  }
  SPARSA_INLINE int level(Index v, int landmark) const {
    return larger(0, smaller(distance(v, landmark) - origins[pair(v, landmark)], bins - 1));
  }
};

/// Centres the levels on the vertex in the middle of each part's numbering.
struct CentreLevels {
  LevelSets sets;

  SPARSA_INLINE void operator()(Cell at) const {
    const Span all = sets.graph.vertices_of(static_cast<int>(at.row));
    sets.origins[at.index()] = sets.distance(all.begin + all.size() / 2, at.column) - sets.bins / 2;
  }
};

struct WeighLevels {
  LevelSets sets;

  SPARSA_INLINE void operator()(Cell at) const {
    const int level = sets.level(at.row, at.column);
    atomic_add(sets.weights + sets.pair(at.row, at.column) * sets.bins + level,
               sets.graph.weights[at.row]);
  }
};

/// Gives each part's cheapest level set to the last of its trials.
struct ChooseLevelSet {
  static constexpr int lanes = subgroup_size;
  LevelSets sets;
  CutsRef cuts;
  /// For each part, landmark * bins + level.
  int* chosen;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index part) const {
    const int total = sets.graph.part_weights[part];
    const int* weights = sets.weights + part * sets.landmarks * sets.bins;
    int least = largest_int;
    int choice = 0;
    Sides best{};
    for (int start = 0; start < sets.landmarks * sets.bins; start += sets.bins) {
      for (int first = 0, passed = 0; first < sets.bins && passed < total; first += Team::size) {
        const int level = first + team.rank();
        const int weight = level < sets.bins ? weights[start + level] : 0;
        const int before = passed + team.sum_before(weight);
        passed += team.sum(weight);
        const Sides sides{{before, total - before - weight}};
        const int cost = bits_of(sides.cost(total));
        if (weight == 0 || cost >= least) continue;
        least = cost;
        choice = start + level;
        best = sides;
      }
    }
    const bool cheapest = least == team.min(least);
    if (team.min(cheapest ? choice : largest_int) != choice || !cheapest) return;
    chosen[part] = choice;
    cuts.tally(part, cuts.trials - 1) = {best, best, cuts.round};
  }
};

struct CutAtLevelSet {
  LevelSets sets;
  CutsRef cuts;
  const int* chosen;

  SPARSA_INLINE void operator()(Index v) const {
    const int choice = chosen[sets.graph.part[v]];
    const int beyond = sets.level(v, choice / sets.bins) - choice % sets.bins;
    *cuts.label(v, cuts.trials - 1) = beyond == 0 ? separator : beyond < 0 ? 0 : 1;
  }
};

}  // namespace sparsa::kernels::nested
