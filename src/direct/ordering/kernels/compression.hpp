// From a pattern to the graph that is ordered. A null `weights` stands for ones.
#pragma once

#include "device/kernels/hash.hpp"
#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

/// Both totals are zero if the pattern is symmetric.
struct CountUnmirrored {
  using Totals = TotalsOf<2>;
  PatternRef a;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    int missing = 0;
    int excess = 0;
    for (Index k = a.begin(at.row) + at.lane; k < a.end(at.row); k += at.lanes) {
      const int column = a.columns[k];
      excess += int{column > at.row} - int{column < at.row};
      if (column < at.row && a.find(column, static_cast<int>(at.row)) < 0) ++missing;
    }
    totals.add(0, missing);
    totals.add(1, excess);
  }
};

/// The one or two rows of a vertex. A missing second is -1.
struct RowPair {
  int first;
  int second;
};

struct CountPairEdges {
  PatternRef a;
  const RowPair* pairs;
  Index* counts;

  SPARSA_INLINE void operator()(Index vertex) const {
    const RowPair pair = pairs[vertex];
    counts[vertex] = Index{a.length(pair.first)} + (pair.second < 0 ? 0 : a.length(pair.second));
  }
};

struct ListPairEdges {
  PatternRef a;
  const RowPair* pairs;
  const int* vertex_of_row;
  const Index* offsets;
  int* sources;
  int* targets;

  SPARSA_INLINE void operator()(Cell at) const {
    const RowPair pair = pairs[at.row];
    const Index begin = offsets[at.row];
    const Index count = offsets[at.row + 1] - begin;
    const int of_first = a.length(pair.first);
    for (Index k = at.lane; k < count; k += at.lanes) {
      const Index entry =
          k < of_first ? a.begin(pair.first) + k : a.begin(pair.second) + k - of_first;
      sources[begin + k] = static_cast<int>(at.row);
      targets[begin + k] = vertex_of_row[a.columns[entry]];
    }
  }
};

/// Of a vertex with its neighbours, whether or not it is listed among them.
struct HashNeighbourhood {
  PatternRef graph;
  unsigned* hashes;

  SPARSA_INLINE void operator()(Cell at) const {
    unsigned hash = at.lane == 0 ? scramble(at.row) : 0;
    for (Index k = graph.begin(at.row) + at.lane; k < graph.end(at.row); k += at.lanes) {
      const int neighbour = graph.columns[k];
      hash += neighbour == at.row ? 0 : scramble(neighbour);
    }
    hash = at.sum(hash);
    if (at.lane == 0) hashes[at.row] = hash;
  }
};

/// A vertex's leader is the first that is indistinguishable from it, and so is its neighbour.
struct FindLeaders {
  PatternRef graph;
  const unsigned* hashes;
  /// Vertices from here on lead only themselves.
  int apart;
  int* leaders;
  Index* leads;

  SPARSA_INLINE int degree(int vertex) const {
    return graph.length(vertex) - int{graph.find(vertex, vertex) >= 0};
  }

  SPARSA_INLINE void operator()(Cell at) const {
    const auto vertex = static_cast<int>(at.row);
    const int* own = graph.columns + graph.begin(vertex);
    const int count = vertex < apart ? graph.length(vertex) : 0;
    const unsigned hash = hashes[vertex];
    int distance = 0;
    for (int k = at.lane; k < count && own[k] < vertex && distance == 0; k += at.lanes) {
      if (hashes[own[k]] == hash) distance = vertex - own[k];
    }
    int leader = vertex - at.max(distance);
    if (leader != vertex) {
      const int* other = graph.columns + graph.begin(leader);
      const int others = graph.length(leader);
      int differences = int{degree(vertex) != degree(leader)};
      for (int k = at.lane; k < count; k += at.lanes) {
        if ((k < others && other[k] == own[k]) || own[k] == leader) continue;
        differences += int{graph.find(leader, own[k]) < 0};
      }
      if (at.sum(differences) > 0) leader = vertex;
    }
    if (at.lane != 0) return;
    leaders[vertex] = leader;
    leads[vertex] = Index{leader == vertex};
  }
};

/// `before` is the scan of flags. Flagged vertices get new numbers, and the others -1.
struct NumberFlagged {
  const Index* before;
  int* numbers;
  int* originals;

  SPARSA_INLINE void operator()(Index vertex) const {
    const bool flagged = before[vertex + 1] > before[vertex];
    numbers[vertex] = flagged ? static_cast<int>(before[vertex]) : -1;
    if (flagged) originals[before[vertex]] = static_cast<int>(vertex);
  }
};

/// Replaces each leader by its new number, and adds up the new weights, which start from zero.
struct JoinLeaders {
  const int* numbers;
  const int* weights;
  int* leaders;
  int* joined_weights;

  SPARSA_INLINE void operator()(Index vertex) const {
    const int joined = numbers[leaders[vertex]];
    leaders[vertex] = joined;
    atomic_add(joined_weights + joined, weights != nullptr ? weights[vertex] : 1);
  }
};

/// to[i] = from[positions[i]], or 1 without `from`. `to` may be `positions`.
struct LookUpOrOne {
  const int* from;
  const int* positions;
  int* to;

  SPARSA_INLINE void operator()(Index i) const { to[i] = from != nullptr ? from[positions[i]] : 1; }
};

struct FlagSparseVertices {
  PatternRef graph;
  int most_neighbours;
  int apart;
  Index* flags;

  SPARSA_INLINE void operator()(Index vertex) const {
    flags[vertex] = Index{vertex < apart && graph.length(vertex) <= most_neighbours};
  }
};

/// The edges between numbered vertices, without loops or repeats. Without `numbers` and
/// `originals`, vertices stay as they are. Without `columns`, `offsets` gets only their counts.
template <int Lanes>
struct InduceEdges {
  static constexpr int lanes = Lanes;
  PatternRef graph;
  const int* numbers;
  const int* originals;
  Index* offsets;
  int* columns;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index vertex) const {
    const Index original = originals != nullptr ? originals[vertex] : vertex;
    const Index begin = graph.begin(original);
    const Index end = graph.end(original);
    Index next = columns != nullptr ? offsets[vertex] : 0;
    for (Index first = begin; first < end; first += Team::size) {
      const Index k = first + team.rank();
      int number = -1;
      if (k < end && (k == begin || graph.columns[k] != graph.columns[k - 1])) {
        number = numbers != nullptr ? numbers[graph.columns[k]] : graph.columns[k];
      }
      const int taken = int{number >= 0 && number != vertex};
      if (columns != nullptr) {
        const Index place = next + team.sum_before(taken);
        if (taken != 0) columns[place] = number;
      }
      next += team.sum(taken);
    }
    if (columns == nullptr && team.rank() == 0) offsets[vertex] = next;
  }
};

struct PlaceVertices {
  PatternRef graph;
  const int* vertices;
  int* places;
  Index* lengths;

  SPARSA_INLINE void operator()(Index place) const {
    places[vertices[place]] = static_cast<int>(place);
    lengths[place] = graph.length(vertices[place]);
  }
};

struct PlaceEdges {
  PatternRef graph;
  const int* vertices;
  const int* places;
  const Index* offsets;
  int* neighbours;

  SPARSA_INLINE void operator()(Cell at) const {
    const int vertex = vertices[at.row];
    const int* from = graph.columns + graph.begin(vertex);
    int* to = neighbours + offsets[at.row];
    const int count = graph.length(vertex);
    for (int k = at.lane; k < count; k += at.lanes) to[k] = places[from[k]];
  }
};

}  // namespace sparsa::kernels
