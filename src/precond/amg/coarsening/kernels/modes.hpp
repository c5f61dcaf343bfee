// Kernels on near-null-space vectors, which are packed n x modes blocks.
#pragma once

#include "sparse/kernels/blocks.hpp"

namespace sparsa::kernels {

/// A translation for each of a node's unknowns; or, given coordinates, the rigid-body modes. A
/// node's unknowns past its `dimensions` are then its rotations.
template <class T>
struct MakeModes {
  const double* coordinates;
  /// The point that the rotations are about.
  const double* origin;
  int dimensions;
  int size;
  int modes;
  T* to;

  SPARSA_INLINE void operator()(Index row) const {
    const auto unknown = static_cast<int>(row % size);
    for (int mode = 0; mode < modes; ++mode) {
      double value = mode == unknown ? 1 : 0;
      if (coordinates != nullptr && mode >= dimensions && unknown < dimensions) {
        // Turning about an axis takes the next axis to the one after it. In a plane it is z.
        const int axis = dimensions == 2 ? 2 : mode - 3;
        const int from = (axis + 1) % 3;
        const int onto = (axis + 2) % 3;
        const double* point = coordinates + row / size * dimensions;
        if (unknown == onto) value = point[from] - origin[from];
        if (unknown == from) value = origin[onto] - point[onto];
      }
      to[row * modes + mode] = convert<T>(value);
    }
  }
};

/// For each mode, the power of two that brings it near 1, or 0 if it is zero.
template <class T>
struct MeasureModes {
  using Totals = TotalsOf<0, 1>;
  const T* modes;
  double* factors;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    totals.raise(0, largest_part(modes[at.index()]));
  }
  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    factors[column] = totals.value[0] > 0 ? unit_scale(totals.value[0]) : 0;
  }
};

/// Scales the modes by those. A single mode that is zero is replaced by ones.
template <class T>
struct NormaliseModes {
  const T* from;
  const double* factors;
  T* to;

  SPARSA_INLINE void operator()(Cell at) const {
    const double factor = factors[at.column];
    to[at.index()] = factor == 0 && at.columns == 1 ? convert<T>(1.0) : factor * from[at.index()];
  }
};

/// to = from - weight D^-1 A from, with the l1 diagonal
template <class T>
struct RelaxModes {
  BlockRef<const T> a;
  const double* scale;
  const double* coupling;
  double weight;
  const T* from;
  T* to;

  SPARSA_INLINE void operator()(Cell at) const {
    T sum{};
    a.row(at.row).each(at, [&](Index p, int j) {
      if (coupling[j] != 0) sum += a.values[p] * from[j];
    });
    sum = at.sum(sum);
    const double s = scale[at.row];
    if (at.lane == 0) to[at.row] = from[at.row] - weight * ::fabs(s) * (s * sum);
  }
};

struct AggregateKeys {
  const int* aggregates;
  int count;
  int* keys;
  SPARSA_INLINE void operator()(Index i) const {
    keys[i] = aggregates[i] < 0 ? count : smaller(aggregates[i], count);
  }
};

/// The thin QR factorisation of each aggregate's rows of the modes, by Gram-Schmidt done twice. Q
/// is the tentative prolongator and R the coarse modes. Q has `width` columns, for the first
/// modes that are independent; any left over are zero, and any later modes are only projected.
template <class T>
struct FactorAggregates {
  static constexpr int lanes = 128;
  /// The nodes of each aggregate.
  const Index* offsets;
  const Index* members;
  int size;
  int modes;
  int width;
  const double* scale;
  const double* coupling;
  const T* from;
  /// Both are zero at first.
  T* q;
  T* r;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index aggregate) const {
    const Index* nodes = members + offsets[aggregate];
    const auto count = static_cast<int>(offsets[aggregate + 1] - offsets[aggregate]);
    // Each lane keeps to its own rows, so only the sums need the team.
    const auto each = [&](auto visit) {
      if constexpr (Team::size == 1) {
        for (int k = 0; k < count; ++k) {
          for (int u = 0; u < size; ++u) visit(nodes[k] * size + u);
        }
      } else {
        for (int k = team.rank(); k < count * size; k += Team::size)
          visit(nodes[k / size] * size + k % size);
      }
    };
    T* factor = r + aggregate * width * modes;
    int found = 0;
    for (int mode = 0; mode < modes; ++mode) {
      if (found == width) {
        for (int other = 0; other < width; ++other) {
          T dot{};
          each([&](Index row) {
            dot += conjugate(q[row * width + other]) * from[row * modes + mode];
          });
          dot = team.sum(dot);
          if (team.rank() == 0) factor[other * modes + mode] = dot;
        }
        continue;
      }
      double before = 0;
      each([&](Index row) {
        if (!held(row)) q[row * width + found] = from[row * modes + mode];
        before += squared(q[row * width + found]);
      });
      for (int step = 0; step < 2 * found; ++step) {
        const int other = step % found;
        T dot{};
        each([&](Index row) { dot += conjugate(q[row * width + other]) * q[row * width + found]; });
        dot = team.sum(dot);
        each([&](Index row) { q[row * width + found] -= dot * q[row * width + other]; });
        if (team.rank() == 0) factor[other * modes + mode] += dot;
      }
      double after = 0;
      each([&](Index row) { after += squared(q[row * width + found]); });
      after = team.sum(after);
      const double norm = after > 1e-20 * team.sum(before) ? ::sqrt(after) : 0;
      const double inverse = norm > 0 ? 1 / norm : 0;
      each([&](Index row) { q[row * width + found] = inverse * q[row * width + found]; });
      if (team.rank() == 0) factor[found * modes + mode] = convert<T>(norm);
      if (norm > 0) ++found;
    }
  }

 private:
  /// A Dirichlet or penalty row, whose l1 diagonal is hardly more than its diagonal. A mode that
  /// moved it would stiffen the whole aggregate.
  SPARSA_INLINE bool held(Index row) const { return coupling[row] <= 1.001 * ::fabs(scale[row]); }
};

}  // namespace sparsa::kernels
