// Kernels that divide the unknowns into fields, and give each field a scale.
#pragma once

#include "analysis/kernels/analysis.hpp"
#include "device/kernels/lower_to.hpp"
#include "device/kernels/upper_bits.hpp"
#include "solve/verify/kernels/verify.hpp"

namespace sparsa::kernels {

/// Two unknowns are linked if each has a share of at least `least_share` in the other's row. Under
/// `advects`, a row with no such link is linked to its strongest neighbours, which lie upstream.
template <class T>
struct LinkFields {
  using Totals = TotalsOf<1>;
  /// With the rows of the ghosts too.
  CsrRef<T> a;
  const double* weights;
  const T* diagonal;
  double least_share;
  bool advects;
  /// The rank's own numbers for the entries' columns.
  const int* columns;
  /// The same, with each entry that is no link moved to the diagonal. Null if only the links' hash
  /// is wanted.
  int* links;

  SPARSA_INLINE bool counts(int row, T value) const {
    return largest_part(value) * weights[row] >= least_share &&
           largest_part(diagonal[row]) * weights[row] >= least_share;
  }
  SPARSA_INLINE bool is_mutual(int row, Index p) const {
    const int column = a.columns[p];
    return counts(row, a.values[p]) && counts(column, a.entry(column, row));
  }

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const auto row = static_cast<int>(at.row);
    int mutual = advects ? 0 : 1;
    double strongest = 0;
    for (Index p = a.begin(row) + at.lane; p < a.end(row) && mutual == 0; p += at.lanes) {
      if (a.columns[p] == row) continue;
      mutual = is_mutual(row, p) ? 1 : 0;
      strongest = larger(strongest, largest_part(a.values[p]));
    }
    mutual = at.sum(mutual);
    strongest = at.max(strongest);
    for (Index p = a.begin(row) + at.lane; p < a.end(row); p += at.lanes) {
      const T value = a.values[p];
      const bool linked = a.columns[p] != row &&
                          (mutual > 0 ? is_mutual(row, p)
                                      : counts(row, value) && 4 * largest_part(value) >= strongest);
      if (linked) totals.add(0, token_of(p));
      if (links != nullptr) links[p] = linked ? columns[p] : row;
    }
  }
};

/// The largest of some sizes for each field and column, as the least of their negated `upper_bits`.
struct FieldMaxima {
  const int* labels;
  int* negated;

  SPARSA_INLINE int* place(Cell at) const {
    return negated + Index{labels[at.row]} * at.columns + at.column;
  }
  SPARSA_INLINE void raise(Cell at, double size) const { lower_to(place(at), -upper_bits(size)); }
  SPARSA_INLINE double value(Cell at) const { return from_upper_bits(-*place(at)); }
};

template <class T>
struct RaiseMaxima {
  FieldMaxima maxima;
  const T* sizes;
  SPARSA_INLINE void operator()(Cell at) const {
    maxima.raise(at, largest_part(sizes[at.index()]));
  }
};

template <class T>
struct RaiseInverseDiagonals {
  FieldMaxima maxima;
  const T* diagonal;
  SPARSA_INLINE void operator()(Cell at) const {
    if (!(diagonal[at.row] == T{})) maxima.raise(at, 1 / largest_part(diagonal[at.row]));
  }
};

/// Unknowns that are linked may still differ in size by the inverse of the least share.
inline constexpr double floor_cushion = 1e-2;

/// floor = cushion (the field's largest element) (its least diagonal entry) / (this row's). That
/// ratio keeps the floor under every element whose smallness is only a matter of units.
template <class T>
struct SetFloors {
  FieldMaxima peaks;
  FieldMaxima inverse_diagonals;
  const T* diagonal;
  double* floors;

  SPARSA_INLINE void operator()(Cell at) const {
    const double ratio = largest_part(diagonal[at.row]) * inverse_diagonals.value({at.row, 0, 1});
    floors[at.index()] = floor_cushion * peaks.value(at) / larger(ratio, 1.0);
  }
};

/// A field where b is zero may be exactly zero, or the decayed tail of another. So its scale is at
/// least a fraction of the largest element of x.
struct RaiseUnsourced {
  FieldMaxima sources;
  FieldMaxima peaks;
  const ColumnCheck* checks;
  double share;

  SPARSA_INLINE void operator()(Cell at) const {
    if (sources.value(at) == 0) peaks.raise(at, share * checks[at.column].largest_x);
  }
};

/// Raises each field's scale to the size that coupling to its neighbours can induce.
template <class T>
struct InheritPeaks {
  CsrRef<T> a;
  const double* weights;
  const double* floors;
  FieldMaxima peaks;

  SPARSA_INLINE void operator()(Cell at) const {
    double most = 0;
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      const double floor = floors[Index{a.columns[p]} * at.columns + at.column];
      most = larger(most, largest_part(a.values[p]) * weights[at.row] * floor);
    }
    most = at.max(most);
    if (at.lane == 0) peaks.raise(at, most / floor_cushion);
  }
};

}  // namespace sparsa::kernels
