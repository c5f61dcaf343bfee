// Kernels on a mesh of edge elements. Each vertex has a nodal unknown in each of the auxiliary
// spaces, and they are numbered together: a potential, and then the components of a vector.
#pragma once

#include "device/kernels/names.hpp"
#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

inline constexpr int most_spaces = 4;

struct Edge {
  /// Vertices, or -1 for one that is left out. A fixed edge has neither.
  int start;
  int end;
  /// In any unit. It is zero unless both vertices are known.
  double tangent[most_spaces - 1];

  /// The gradient's entry for a vertex.
  SPARSA_INLINE int sign(Index vertex) const { return (end == vertex) - (start == vertex); }
  /// What the edge takes from a vertex with this sign, in one of the spaces.
  SPARSA_INLINE double weight(int sign, int space) const {
    return space == 0 ? sign : tangent[space - 1];
  }
};

/// An edge is fixed if its row holds only zeros beside the diagonal.
template <class T>
struct MarkFreeEdges {
  CsrRef<T> a;
  int* is_free;

  SPARSA_INLINE void operator()(Cell at) const {
    Index p = a.begin(at.row);
    while (p < a.end(at.row) && (a.columns[p] == at.row || a.values[p] == T{})) ++p;
    is_free[at.row] = p < a.end(at.row);
  }
};

/// Also finds the largest component of a tangent.
template <class T>
struct DescribeEdges {
  using Totals = TotalsOf<0, 1>;
  CsrRef<T> gradient;
  const int* is_free;
  const double* points;
  int axes;
  double scale;
  Edge* edges;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    Edge edge{-1, -1, {}};
    for (Index p = gradient.begin(at.row); p < gradient.end(at.row); ++p) {
      const double value = is_free[at.row] != 0 ? real_part(gradient.values[p]) : 0;
      if (value > 0) edge.end = gradient.columns[p];
      if (value < 0) edge.start = gradient.columns[p];
    }
    double size = 0;
    for (int k = 0; k < axes && edge.start >= 0 && edge.end >= 0; ++k) {
      edge.tangent[k] =
          scale * (points[Index{edge.end} * axes + k] - points[Index{edge.start} * axes + k]);
      size = larger(size, ::fabs(edge.tangent[k]));
    }
    // Rounding in the coordinates of an edge along an axis would fill the nodal matrices.
    for (double& component : edge.tangent) {
      if (::fabs(component) < 1e-9 * size) component = 0;
    }
    edges[at.row] = edge;
    totals.raise(0, size);
  }
};

/// The matrix's rows for the edges that meet at each vertex, which make its star.
template <class T>
struct StarRows {
  /// Vertices by edges, which are numbered as the rows of `a` are.
  PatternRef stars;
  CsrRef<T> a;
  const Edge* row_edges;
  const Edge* column_edges;
};

/// Compares the stars of every `stride`th vertex with the matrix. The curl of a gradient is zero,
/// so the signs of a star give it only the energy of the mass term; and no other signs give it
/// under a sixth of that, whatever the mesh. A star is `misdirected` if other signs cancel the
/// matrix and its own do not. An edge is `apart` if it has a curl, but none in common with the rest
/// of its star.
template <class T>
struct InspectStars {
  enum { energetic, misdirected, members, apart, first_misdirected, first_apart };
  using Totals = TotalsOf<4, 2>;
  static constexpr int most = 32;
  StarRows<T> rows;
  NamesRef row_names;
  NamesRef column_names;
  Index first_vertex;
  Index stride;

  struct Star {
    int size = 0;
    int edges[most];
    int signs[most];
  };

  /// Calls visit(m, entry) for each member m that the row of member k has an entry for.
  template <class Visit>
  SPARSA_INLINE void each_mate(const Star& star, Index vertex, int k, const Visit& visit) const {
    for (Index p = rows.a.begin(star.edges[k]); p < rows.a.end(star.edges[k]); ++p) {
      const int column = rows.a.columns[p];
      if (rows.column_edges[column].sign(vertex) == 0) continue;
      for (int m = 0; m < star.size; ++m) {
        if (row_names[star.edges[m]] == column_names[column]) visit(m, widen(rows.a.values[p]));
      }
    }
  }

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index vertex = at.row * stride;
    if (rows.stars.length(vertex) > most) return;
    Star star;
    for (Index q = rows.stars.begin(vertex); q < rows.stars.end(vertex); ++q) {
      star.edges[star.size] = rows.stars.columns[q];
      star.signs[star.size] = rows.row_edges[rows.stars.columns[q]].sign(vertex);
      if (star.signs[star.size] != 0) ++star.size;
    }
    if (star.size < 3) return;

    Wide<T> trace{};
    for (int k = 0; k < star.size; ++k) {
      Wide<T> diagonal{};
      int mates = 0;
      each_mate(star, vertex, k, [&](int m, Wide<T> entry) {
        if (m == k) diagonal = entry;
        if (m != k) ++mates;
      });
      trace += diagonal;
      double norm = 0;
      for (Index p = rows.a.begin(star.edges[k]); p < rows.a.end(star.edges[k]); ++p) {
        norm += magnitude(rows.a.values[p]);
      }
      totals.add(members, 1);
      // A row of a mass matrix of hexahedra sums to less, and couples no edges that meet.
      if (mates > 0 || !(norm > 2.5 * magnitude(diagonal))) continue;
      totals.add(apart, 1);
      totals.flag(first_apart, first_vertex + vertex);
    }
    if (magnitude(trace) > 0) try_other_signs(star, vertex, reciprocal(trace), totals);
  }

  /// Turns one edge round at a time, while that lowers the energy.
  SPARSA_INLINE void try_other_signs(Star& star, Index vertex, Wide<T> unit, Totals& totals) const {
    double diagonals[most] = {};
    // What the other members add to each one's share of the energy.
    double pulls[most] = {};
    double given = 0;
    for (int k = 0; k < star.size; ++k) {
      each_mate(star, vertex, k, [&](int m, Wide<T> entry) {
        (m == k ? diagonals : pulls)[k] += star.signs[k] * star.signs[m] * real_part(unit * entry);
      });
      given += diagonals[k] + pulls[k];
    }
    if (!(given > 0.05)) return;
    totals.add(energetic, 1);

    for (int turn = 0; turn < star.size; ++turn) {
      int best = 0;
      for (int k = 1; k < star.size; ++k) best = pulls[k] > pulls[best] ? k : best;
      if (!(pulls[best] > 0)) break;
      star.signs[best] = -star.signs[best];
      pulls[best] = -pulls[best];
      each_mate(star, vertex, best, [&](int m, Wide<T> entry) {
        if (m != best) pulls[m] += 2 * star.signs[best] * star.signs[m] * real_part(unit * entry);
      });
    }
    double least = 0;
    for (int k = 0; k < star.size; ++k) {
      if (!(::fabs(diagonals[k] + pulls[k]) < 0.25 * diagonals[k])) return;
      least += diagonals[k] + pulls[k];
    }
    if (::fabs(least) > given / 25) return;
    totals.add(misdirected, 1);
    totals.flag(first_misdirected, first_vertex + vertex);
  }
};

/// What each nodal unknown is multiplied by on its way to the edges or from them.
template <class T>
struct NodalFactors {
  /// If it is null, they are the signs below.
  const T* each;
  bool conjugated;
  double for_potentials;
  double for_vectors;

  SPARSA_INLINE Wide<T> times(Index unknown, int space, Wide<T> value) const {
    if (each == nullptr) return (space == 0 ? for_potentials : for_vectors) * value;
    return widen(conjugated ? conjugate(each[unknown]) : each[unknown]) * value;
  }
};

/// nodal = factors P^T r
template <class T>
struct RestrictToVertices {
  PatternRef stars;
  const Edge* edges;
  int spaces;
  NodalFactors<T> factors;
  const T* r;
  T* nodal;

  SPARSA_INLINE void operator()(Cell at) const {
    Wide<T> sums[most_spaces] = {};
    for (Index q = stars.begin(at.row); q < stars.end(at.row); ++q) {
      const Index row = stars.columns[q];
      const Edge edge = edges[row];
      const int sign = edge.sign(at.row);
      if (sign == 0) continue;
      const Wide<T> value = widen(r[row * at.columns + at.column]);
      SPARSA_UNROLL
      for (int k = 0; k < most_spaces; ++k) sums[k] += edge.weight(sign, k) * value;
    }
    SPARSA_UNROLL
    for (int k = 0; k < most_spaces; ++k) {
      const Index unknown = at.row * spaces + k;
      if (k >= spaces) continue;
      nodal[unknown * at.columns + at.column] = convert<T>(factors.times(unknown, k, sums[k]));
    }
  }
};

/// z += P factors nodal
template <class T>
struct ProlongToEdges {
  const Edge* edges;
  int spaces;
  NodalFactors<T> factors;
  const T* nodal;
  T* z;

  SPARSA_INLINE Wide<T> value(int vertex, int space, Cell at) const {
    if (vertex < 0) return {};
    const Index unknown = Index{vertex} * spaces + space;
    return factors.times(unknown, space, widen(nodal[unknown * at.columns + at.column]));
  }

  SPARSA_INLINE void operator()(Cell at) const {
    const Edge edge = edges[at.row];
    // The potentials may be far larger than the rest, so their difference comes first.
    Wide<T> sum = value(edge.end, 0, at) - value(edge.start, 0, at);
    SPARSA_UNROLL
    for (int k = 1; k < most_spaces; ++k) {
      if (edge.tangent[k - 1] == 0) continue;
      sum += edge.tangent[k - 1] * (value(edge.end, k, at) + value(edge.start, k, at));
    }
    z[at.index()] += convert<T>(sum);
  }
};

/// The inverse of each row's 1-norm, with the phase of its diagonal.
template <class T>
struct InvertEdgeNorms {
  CsrRef<T> a;
  T* inverses;

  SPARSA_INLINE void operator()(Cell at) const {
    double norm = 0;
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      norm += magnitude(a.values[p]);
    }
    norm = at.sum(norm);
    if (at.lane != 0) return;
    const Wide<T> diagonal = widen(a.entry(at.row, static_cast<int>(at.row)));
    const double size = magnitude(diagonal);
    inverses[at.row] = size > 0 ? convert<T>(size / norm * reciprocal(diagonal)) : T{};
  }
};

/// z += weight inverses (r - A z), given A z; or the same from z = 0, if that is null.
template <class T>
struct RelaxEdges {
  const T* inverses;
  bool conjugated;
  Real<T> weight;
  const T* r;
  const T* az;
  T* z;

  SPARSA_INLINE void operator()(Cell at) const {
    const Index i = at.index();
    const T factor = weight * (conjugated ? conjugate(inverses[at.row]) : inverses[at.row]);
    z[i] = az == nullptr ? factor * r[i] : z[i] + factor * (r[i] - az[i]);
  }
};

}  // namespace sparsa::kernels
