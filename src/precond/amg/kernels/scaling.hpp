// Kernels that scale a level's matrices for the cycle. With s = sign(d) / sqrt(l1 diagonal), the
// matrix diag(s) A diag(|s|) has its eigenvalues in the unit disc, so single precision holds it
// whatever A's units are, and smoothing needs no diagonal.
#pragma once

#include "device/kernels/lower_to.hpp"
#include "device/kernels/upper_bits.hpp"
#include "sparse/kernels/blocks.hpp"

namespace sparsa::kernels {

/// A coarse diagonal or pivot under either of these stands for a null vector, and is not inverted.
struct Rounding {
  /// The rounding error of the given values, relative to the unknown's mass.
  double of_values;
  /// Relative to the finer level: a smaller divisor would amplify rounding errors in the cycle.
  double of_cycle;
  /// Counts them, on the device.
  int* dropped;
};

/// An unknown's mass bounds what was summed into its diagonal: mass = |R|^2 (the finer mass).
template <class T>
struct RestrictMass {
  static constexpr int one_column_lanes = other_lanes;
  BlockRef<const T> r;
  Rounding rounding;
  const double* finer_mass;
  const double* finer_scale;
  double* mass;
  double* least_diagonal;

  SPARSA_INLINE void operator()(Cell at) const {
    double sum = 0;
    double diagonals = 0;
    r.row(at.row).each(at, [&](Index p, int j) {
      const double weight = squared(r.values[p]);
      sum += weight * finer_mass[j];
      const double s = finer_scale[j];
      diagonals += s != 0 ? weight / (s * s) : 0;
    });
    sum = at.sum(sum);
    diagonals = at.sum(diagonals);
    if (at.lane != 0) return;
    mass[at.row] = sum;
    least_diagonal[at.row] = larger(rounding.of_values * sum, rounding.of_cycle * diagonals);
  }
};

/// Negative couplings that exceed the diagonal by this factor show unknowns in different units.
inline constexpr double overweight = 1.5;

/// Sets scale = sign(d) / sqrt(|d|), or 0 for a diagonal d under the least that `scale` held, and
/// `coupling` to |scale|. On the finest level it also sets the mass, and clears a Dirichlet row's
/// `coupling`.
template <class T>
struct MeasureDiagonal {
  static constexpr int one_column_lanes = 1 + other_lanes;
  enum {
    dirichlet_rows,
    unbalanced_rows,
    overweight_row,
    largest_positive,
    largest_negative,
    largest_root
  };
  using Totals = TotalsOf<2, 4>;
  BlockRef<const T> a;
  bool finest;
  double* mass;
  double* scale;
  double* coupling;
  /// As Rounding's; null on the finest level.
  int* dropped;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    T centre{};
    T others{};
    double largest = 0;
    a.row(at.row).each(at, [&](Index p, int j) {
      const T value = a.values[p];
      (j == at.row ? centre : others) += value;
      if (j != at.row) largest = larger(largest, largest_part(value));
    });
    centre = at.sum(centre);
    others = at.sum(others);
    largest = at.max(largest);
    if (at.lane != 0) return;

    const double size = magnitude(centre);
    if (finest) mass[at.row] = size;
    const double root = size > (finest ? 0 : scale[at.row]) ? 1 / ::sqrt(size) : 0;
    if (!finest && root == 0 && mass[at.row] > 0) atomic_add(dropped, 1);
    const bool dirichlet = finest && largest == 0;
    scale[at.row] = real_part(centre) < 0 ? -root : root;
    coupling[at.row] = dirichlet ? 0 : root;
    if (dirichlet) return totals.add(dirichlet_rows, 1);
    if (magnitude(centre + others) > 0.01 * size) totals.add(unbalanced_rows, 1);
    const bool negative = real_part(centre) < 0;
    const double pull = negative ? real_part(others) : -real_part(others);
    totals.raise(overweight_row, pull > overweight * size ? 1 : 0);
    totals.raise(largest_positive, negative ? 0 : size);
    totals.raise(largest_negative, negative ? size : 0);
    totals.raise(largest_root, root);
  }
};

/// Turns the diagonal's scale into that of the l1 diagonal. The row sums are taken after scaling by
/// the diagonal, so they do not depend on the units of each unknown.
template <class T>
struct ScaleByRowSums {
  static constexpr int one_column_lanes = 1 + other_lanes;
  BlockRef<const T> a;
  const double* coupling;
  double* scale;

  SPARSA_INLINE void operator()(Cell at) const {
    double sum = 0;
    a.row(at.row).each(at, [&](Index p, int j) { sum += magnitude(a.values[p]) * coupling[j]; });
    sum = at.sum(sum) * coupling[at.row];
    if (at.lane == 0) scale[at.row] /= ::sqrt(larger(sum, 1.0));
  }
};

enum class Role : int { matrix, prolongator, restrictor };

/// A becomes diag(s) A diag(|s|), P becomes diag(1 / |s|) P diag(|s|), and R diag(s) R diag(1 / s).
template <class V>
struct ScaledEntries {
  using Stored = Wide<V>;
  BlockRef<const Wide<V>> from;
  Role role;
  const double* row_scale;
  const double* column_scale;
  /// A's. If it is `cut`, a column where that is zero keeps only its diagonal entry.
  const double* coupling;
  bool cut;
  /// If set, the s on the left is multiplied by the one, and the s under 1 by the other.
  const Wide<V>* row_phases;
  const Wide<V>* column_phases;
  /// For A: the largest |row|^2 / diagonal, which a definite matrix's radius is not below. It is
  /// kept as the negative of its upper bits.
  int* least_radius;

  SPARSA_INLINE double left_of(Index row) const {
    return role == Role::prolongator ? inverse(::fabs(row_scale[row])) : row_scale[row];
  }

  SPARSA_INLINE double right_of(int j) const {
    return role == Role::restrictor ? inverse(column_scale[j]) : ::fabs(column_scale[j]);
  }

  SPARSA_INLINE V scaled(Stored entry, Index row, int j, double left, double right) const {
    if (cut && j != row && coupling[j] == 0) right = 0;
    Stored value = left * (right * entry);
    if constexpr (complex_type<V>) {
      if (row_phases != nullptr) value = row_phases[row] * value;
      if (column_phases != nullptr) value = conjugate(column_phases[j]) * value;
    }
    return convert<V>(value);
  }

  /// As FillSliceValues asks, of a scalar A.
  SPARSA_INLINE const Stored* stored() const { return from.values; }
  SPARSA_INLINE V operator()(Stored entry, int row, int j) const {
    return scaled(entry, row, j, row_scale[row], ::fabs(column_scale[j]));
  }

  /// Of a row of A whose squares have this sum. A Dirichlet row is left with a 1.
  SPARSA_INLINE int bound_of(Index row, double squares) const {
    const double root = coupling[row] > 0 ? row_scale[row] / coupling[row] : 1;
    return root != 0 ? upper_bits(squares / (root * root)) : 0;
  }
  SPARSA_INLINE void note_bound(int bound) const { lower_to(least_radius, -bound); }

 private:
  SPARSA_INLINE static double inverse(double scale) { return scale != 0 ? 1 / scale : 0; }
};

/// Stores them in the source's own layout.
template <class V>
struct ScaleForCycle {
  static constexpr int one_column_lanes = std::is_same_v<V, float> ? other_lanes : 0;
  using Totals = TotalsOf<0, 1>;
  ScaledEntries<V> entries;
  V* to;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const double left = entries.left_of(at.row);
    double squares = 0;
    entries.from.row(at.row).each(at, [&](Index p, int j) {
      const V value = entries.scaled(entries.from.values[p], at.row, j, left, entries.right_of(j));
      to[p] = value;
      squares += squared(value);
    });
    if (entries.role == Role::matrix) totals.raise(0, entries.bound_of(at.row, at.sum(squares)));
  }

  SPARSA_INLINE void finish(int /*column*/, const Totals& totals) const {
    if (entries.role == Role::matrix) entries.note_bound(static_cast<int>(totals.value[0]));
  }
};

}  // namespace sparsa::kernels
