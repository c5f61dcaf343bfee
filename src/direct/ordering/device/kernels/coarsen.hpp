// Pairing vertices along heavy edges, and contracting the groups that form around the pairs.
#pragma once

#include "direct/ordering/device/kernels/parts.hpp"

namespace sparsa::kernels::nested {

struct Pairing {
  PartsRef graph;
  /// -1 for a single vertex.
  int* mate;
  /// No group should outweigh its part divided by this.
  int fewest_groups;
  unsigned salt;

  /// Among v's neighbours that are paired, or else that are not, the one with the heaviest edge
  /// for its weight; or -1. Both ends rate an edge alike, so the best one around is always taken.
  SPARSA_INLINE int favourite(Cell at, bool paired) const {
    const auto v = static_cast<int>(at.row);
    const Span list = graph.lists[v];
    const int own = graph.weights[v];
    const int room = graph.part_weights[graph.part[v]] / fewest_groups - own;
    Index best = -1;
    for (int edge = list.begin + at.lane; edge < list.end; edge += at.lanes) {
      const int u = graph.neighbours[edge];
      if (u == v) continue;
      const int other = mate[u];
      if ((other >= 0) != paired) continue;
      const int weight = graph.weights[u] + (paired ? graph.weights[other] : 0);
      if (weight > room) continue;
      const auto strength = static_cast<float>(graph.edge_weight(edge));
      const float rating = strength * strength / (static_cast<float>(own) * float(weight));
      const unsigned luck = scramble(scramble(smaller(u, v), salt) + larger(u, v)) >> 11;
      best = larger(best, pack_counts(u, (bits_of(rating) >> 20 << 20) | static_cast<int>(luck)));
    }
    best = at.max(best);
    return best < 0 ? -1 : low_count(best);
  }
};

struct Propose {
  Pairing pairing;
  int* choice;

  SPARSA_INLINE void operator()(Cell at) const {
    if (pairing.mate[at.row] >= 0) return;
    const int u = pairing.favourite(at, false);
    if (at.lane == 0) choice[at.row] = u;
  }
};

struct Accept {
  const int* choice;
  int* mate;

  SPARSA_INLINE void operator()(Index v) const {
    const int u = choice[v];
    if (u >= 0 && choice[u] == v) mate[v] = u;
  }
};

/// A group is led by the lower of its pair. A single vertex joins a pair beside it if it can.
struct JoinGroups {
  Pairing pairing;
  int* leader;
  /// For each leader, its group's edges; zero at first.
  int* edges;

  SPARSA_INLINE void operator()(Cell at) const {
    const auto v = static_cast<int>(at.row);
    const int u = pairing.mate[v] >= 0 ? v : pairing.favourite(at, true);
    if (at.lane != 0) return;
    const int first = u < 0 ? v : smaller(u, pairing.mate[u]);
    leader[v] = first;
    atomic_add(edges + first, pairing.graph.lists[v].size());
  }
};

struct CountGroups {
  const int* leader;
  const int* edges;
  Index* counts;

  SPARSA_INLINE void operator()(Index v) const {
    counts[v] = pack_counts(leader[v] == v ? 1 : 0, edges[v]);
  }
};

/// Turns each vertex's leader into its group's number.
struct NumberGroups {
  PartsRef fine;
  PartsRef coarse;
  const Index* before;
  int* group;

  SPARSA_INLINE void operator()(Index v) const {
    const int leader = group[v];
    const int number = low_count(before[leader]);
    group[v] = number;
    if (leader != v) return;
    coarse.lists[number] = {high_count(before[v]), high_count(before[v + 1])};
    coarse.part[number] = fine.part[v];
    coarse.weights[number] = 0;
  }
};

/// Each coarse list serves as a hash table, with -1 in its free slots.
struct MergeEdges {
  PartsRef fine;
  PartsRef coarse;
  const int* group;

  SPARSA_INLINE void operator()(Cell at) const {
    const int own = group[at.row];
    const Span list = fine.lists[at.row];
    const Span table = coarse.lists[own];
    if (at.lane == 0) atomic_add(coarse.weights + own, fine.weights[at.row]);
    for (int edge = list.begin + at.lane; edge < list.end; edge += at.lanes) {
      const int other = group[fine.neighbours[edge]];
      if (other == own) continue;
      int slot = table.begin + static_cast<int>(Index{scramble(other)} * table.size() >> 31);
      for (;;) {
        const int held = atomic_cas(coarse.neighbours + slot, -1, other);
        if (held < 0 || held == other) break;
        if (++slot == table.end) slot = table.begin;
      }
      atomic_add(coarse.edge_weights + slot, fine.edge_weight(edge));
    }
  }
};

/// Moves each table's entries to its front.
struct CloseGaps {
  static constexpr int lanes = 8;
  PartsRef coarse;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index v) const {
    const Span table = coarse.lists[v];
    int end = table.begin;
    for (int first = table.begin; first < table.end; first += Team::size) {
      const int slot = first + team.rank();
      const int u = slot < table.end ? coarse.neighbours[slot] : -1;
      const int weight = slot < table.end ? coarse.edge_weights[slot] : 0;
      const int held = u >= 0 ? 1 : 0;
      const int place = end + team.sum_before(held);
      end += team.sum(held);
      team.sync();
      if (u < 0) continue;
      coarse.neighbours[place] = u;
      coarse.edge_weights[place] = weight;
    }
    team.sync();
    if (team.rank() == 0) coarse.lists[v].end = end;
  }
};

}  // namespace sparsa::kernels::nested
