// Kernels that make the matrix of the auxiliary spaces: P^T A P for each, without the couplings
// between them. They share one pattern of vertices, whose entries hold a value for each space.
#pragma once

#include <cstdint>

#include "precond/block/kernels/edges.hpp"

namespace sparsa::kernels {

/// Adds to `sums`, which start at zero. Each unknown's bound is the sum of the magnitudes that went
/// into its row, so rounding errors are in proportion to it.
template <class T>
struct SumOverStars {
  StarRows<T> rows;
  PatternRef pattern;
  int spaces;
  Wide<T>* sums;
  double* bounds;

  SPARSA_INLINE void operator()(Cell at) const {
    const int* columns = pattern.columns + pattern.begin(at.row);
    const int length = pattern.length(at.row);
    Wide<T>* row = sums + pattern.begin(at.row) * spaces;
    double sizes[most_spaces] = {};
    for (Index q = rows.stars.begin(at.row); q < rows.stars.end(at.row); ++q) {
      const int index = rows.stars.columns[q];
      const Edge edge = rows.row_edges[index];
      const int sign = edge.sign(at.row);
      if (sign == 0) continue;
      for (Index p = rows.a.begin(index); p < rows.a.end(index); ++p) {
        const Edge other = rows.column_edges[rows.a.columns[p]];
        if (other.start < 0 && other.end < 0) continue;
        Wide<T> terms[most_spaces];
        SPARSA_UNROLL
        for (int k = 0; k < most_spaces; ++k) {
          terms[k] = edge.weight(sign, k) * other.weight(1, k) * widen(rows.a.values[p]);
          sizes[k] += largest_part(terms[k]);
        }
        if (other.end >= 0) add(terms, row + lower_bound(columns, 0, length, other.end) * spaces);
        terms[0] = -terms[0];
        if (other.start >= 0) {
          add(terms, row + lower_bound(columns, 0, length, other.start) * spaces);
        }
      }
    }
    SPARSA_UNROLL
    for (int k = 0; k < most_spaces; ++k) {
      if (k < spaces) bounds[at.row * spaces + k] = sizes[k];
    }
  }

  SPARSA_INLINE void add(const Wide<T>* terms, Wide<T>* entry) const {
    SPARSA_UNROLL
    for (int k = 0; k < most_spaces; ++k) {
      if (k < spaces) entry[k] += terms[k];
    }
  }
};

/// Those sums, for a rank's own vertices and then its ghosts.
template <class W>
struct NodalSums {
  /// The own vertices' rows; and those with the ghosts' after them, where the ghosts' columns may
  /// have other numbers.
  PatternRef pattern;
  PatternRef with_ghosts;
  int spaces;
  const W* sums;
  const double* bounds;

  SPARSA_INLINE Complex<double> at(Index entry, int space) const {
    return entry < 0 ? Complex<double>{} : convert<Complex<double>>(sums[entry * spaces + space]);
  }
  SPARSA_INLINE Complex<double> diagonal(Index vertex, int space) const {
    return at(pattern.find(vertex, static_cast<int>(vertex)), space);
  }
  /// Over its bound.
  SPARSA_INLINE Complex<double> relative_diagonal(Index vertex, int space) const {
    const double bound = bounds[vertex * spaces + space];
    const Complex<double> value = diagonal(vertex, space);
    return bound > 0 ? Complex<double>{value.re / bound, value.im / bound} : Complex<double>{};
  }
};

/// Sums that point in the complex plane as the potentials' diagonals do, and as the vectors' do.
template <class W>
struct FindNodalDirections {
  enum { potentials = 0, vectors = 2 };
  using Totals = TotalsOf<4>;
  NodalSums<W> nodal;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    for (int k = 0; k < nodal.spaces; ++k) {
      Complex<double> value = nodal.relative_diagonal(at.row, k);
      // Where fixed edges cut a star its gradient has a curl, and says nothing of the mass term.
      if (k == 0 && magnitude(value) > 0.01) value = 1e-6 * value;
      totals.add(k == 0 ? potentials : vectors, value.re);
      totals.add((k == 0 ? potentials : vectors) + 1, value.im);
    }
  }
};

/// The potentials' largest relative diagonals of either sign, after a rotation.
template <class W>
struct MeasureNodalSigns {
  using Totals = TotalsOf<0, 2>;
  NodalSums<W> nodal;
  Complex<double> rotation;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const double value = (rotation * nodal.relative_diagonal(at.row, 0)).re;
    totals.raise(value > 0 ? 0 : 1, ::fabs(value));
  }
};

/// How the sums become real and positive: each is multiplied by its space's rotation, and the
/// imaginary part is dropped.
struct NodalReduction {
  Complex<double> for_potentials;
  Complex<double> for_vectors;
  /// What is under this share of its bound is rounding error.
  double noise;

  SPARSA_INLINE Complex<double> rotation(int space) const {
    return space == 0 ? for_potentials : for_vectors;
  }
};

SPARSA_INLINE double angle_of(Complex<double> value) { return ::atan2(value.im, value.re); }

/// The largest angles, each way, of the rotated diagonals. Those of the potentials show the phase
/// of the mass term, which comes to dominate the vectors' coarse levels, so they count for both.
struct MeasureNodalAngles {
  enum { potentials = 0, vectors = 2 };
  using Totals = TotalsOf<0, 4>;
  NodalSums<Complex<double>> nodal;
  NodalReduction reduction;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const auto note = [&](int which, double angle) {
      totals.raise(which + (angle > 0 ? 0 : 1), ::fabs(angle));
    };
    for (int k = 0; k < nodal.spaces; ++k) {
      const Complex<double> value = nodal.relative_diagonal(at.row, k);
      if (magnitude(value) <= reduction.noise) continue;
      if (k == 0) note(potentials, angle_of(reduction.for_potentials * value));
      note(vectors, angle_of(reduction.for_vectors * value));
    }
  }
};

/// Makes the bound negative, or leaves it zero, for an unknown that has no energy: a potential
/// where nothing conducts. Where `phases` is not null it gets the inverse root of each diagonal's
/// phase, on the branch that is nearest the rotation's.
template <class T>
struct MarkIdleUnknowns {
  enum { idle_potentials, active_potentials };
  using Totals = TotalsOf<2>;
  NodalSums<Wide<T>> nodal;
  NodalReduction reduction;
  double* bounds;
  T* phases;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    for (int k = 0; k < nodal.spaces; ++k) {
      const Index unknown = at.row * nodal.spaces + k;
      const Complex<double> value = reduction.rotation(k) * nodal.relative_diagonal(at.row, k);
      const bool idle = !(value.re > reduction.noise);
      if (k == 0 && !idle) totals.add(active_potentials, 1);
      // A small negative energy is no sign of a null vector.
      if (k == 0 && bounds[unknown] > 0 && magnitude(value) <= reduction.noise)
        totals.add(idle_potentials, 1);
      if (idle) bounds[unknown] = -bounds[unknown];
      if (phases == nullptr) continue;
      const double angle = (angle_of(reduction.rotation(k)) - angle_of(value)) / 2;
      phases[unknown] = idle ? T{} : convert<T>(Complex<double>{::cos(angle), ::sin(angle)});
    }
  }
};

/// The real symmetric matrix that stands for the sums, without their rounding errors.
template <class W>
struct ReducedSums {
  NodalSums<W> nodal;
  NodalReduction reduction;
  /// The share by which each diagonal is raised. A floating conductor's potential is otherwise
  /// null, and the cycle would amplify its rounding errors until they drowned the gradient.
  double shift;

  /// Beside the diagonal, at an entry and its mirror image. It is zero if it is under `margin`
  /// times what rounding may give.
  SPARSA_INLINE double coupling(Index vertex, Index entry, Index mirror, int space,
                                double margin) const {
    const double bound =
        smaller(nodal.bounds[vertex * nodal.spaces + space],
                nodal.bounds[Index{nodal.pattern.columns[entry]} * nodal.spaces + space]);
    if (bound <= 0 || mirror < 0) return 0;
    const double value =
        (reduction.rotation(space) * (nodal.at(entry, space) + nodal.at(mirror, space))).re / 2;
    return ::fabs(value) > margin * reduction.noise / 16 * bound ? value : 0;
  }

  /// Given the sum of the row's couplings, which it cancels if only rounding parts them.
  SPARSA_INLINE double diagonal(Index vertex, int space, double couplings) const {
    const double bound = nodal.bounds[vertex * nodal.spaces + space];
    if (bound <= 0) return bound < 0 ? -bound : 1;
    const double value = (reduction.rotation(space) * nodal.diagonal(vertex, space)).re;
    return (1 + shift) * (::fabs(value + couplings) < reduction.noise * bound ? -couplings : value);
  }

  SPARSA_INLINE Index mirror_of(Index vertex, Index entry) const {
    return nodal.with_ghosts.find(nodal.pattern.columns[entry], static_cast<int>(vertex));
  }
};

/// Sets a bit of `stored` for each space in which an entry is a coupling, and counts each row's
/// entries.
template <class W>
struct CountNodalRows {
  ReducedSums<W> reduced;
  std::uint8_t* stored;
  Index* counts;

  SPARSA_INLINE void operator()(Cell at) const {
    const PatternRef& pattern = reduced.nodal.pattern;
    const int spaces = reduced.nodal.spaces;
    Index* own = counts + at.row * spaces;
    for (int k = 0; k < spaces; ++k) own[k] = 1;
    for (Index p = pattern.begin(at.row); p < pattern.end(at.row); ++p) {
      const Index mirror = reduced.mirror_of(at.row, p);
      int bits = 0;
      for (int k = 0; k < spaces && pattern.columns[p] != at.row; ++k) {
        if (reduced.coupling(at.row, p, mirror, k, 1) == 0) continue;
        bits |= 1 << k;
        ++own[k];
      }
      stored[p] = static_cast<std::uint8_t>(bits);
    }
  }
};

/// Writes the values, and the columns unless they are null. It counts the couplings that have no
/// place, as a refresh may find.
template <class T>
struct FillNodalRows {
  using Totals = TotalsOf<1>;
  ReducedSums<Wide<T>> reduced;
  const std::uint8_t* stored;
  const Index* offsets;
  int* columns;
  T* values;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const PatternRef& pattern = reduced.nodal.pattern;
    const int spaces = reduced.nodal.spaces;
    Index before[most_spaces] = {};
    Index all[most_spaces] = {};
    double sums[most_spaces] = {};
    for (Index p = pattern.begin(at.row); p < pattern.end(at.row); ++p) {
      const int vertex = pattern.columns[p];
      if (vertex == at.row) continue;
      const Index mirror = reduced.mirror_of(at.row, p);
      for (int k = 0; k < spaces; ++k) {
        const bool has_place = (stored[p] >> k & 1) != 0;
        const double value = reduced.coupling(at.row, p, mirror, k, has_place ? 1 : 8);
        if (!has_place) {
          if (value != 0) totals.add(0, 1);
          continue;
        }
        const Index place = offsets[at.row * spaces + k] + all[k]++ + (vertex > at.row ? 1 : 0);
        if (vertex < at.row) ++before[k];
        if (columns != nullptr) columns[place] = vertex * spaces + k;
        values[place] = convert<T>(value);
        sums[k] += real_part(values[place]);
      }
    }
    for (int k = 0; k < spaces; ++k) {
      const Index row = at.row * spaces + k;
      if (columns != nullptr) columns[offsets[row] + before[k]] = static_cast<int>(row);
      values[offsets[row] + before[k]] = convert<T>(reduced.diagonal(at.row, k, sums[k]));
    }
  }
};

}  // namespace sparsa::kernels
