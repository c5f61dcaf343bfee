// Kernels that find out what kind of square matrix a solver was given.
#pragma once

#include "kernels/csr.hpp"

namespace sparsa::kernels {

/// Stores the diagonal and each row's 1 / norm, and flags the first row of each kind.
template <class T>
struct InspectRows {
  enum { not_finite, zero_diagonal, positive_diagonal, negative_diagonal, heaviest_weight };
  using Totals = TotalsOf<0, 5>;
  CsrRef<T> a;
  T* diagonal;
  double* weights;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index begin = a.begin(at.row) + at.lane;
    const Index end = a.end(at.row);
    double largest = 0;
    T centre{};
    for (Index p = begin; p < end; p += at.lanes) {
      const T value = a.values[p];
      if (!is_finite(value)) totals.flag(not_finite, p);
      if (a.columns[p] == at.row) centre = value;
      largest = larger(largest, largest_part(value));
    }
    const double scale = unit_scale(at.max(largest));
    double squares = 0;
    for (Index p = begin; p < end; p += at.lanes) squares += squared(scale * widen(a.values[p]));
    squares = at.sum(squares);
    centre = at.sum(centre);
    if (at.lane != 0) return;

    const double weight = squares > 0 ? scale / ::sqrt(squares) : 0;
    diagonal[at.row] = centre;
    weights[at.row] = weight;
    totals.raise(heaviest_weight, weight);
    if (real_part(centre) > 0) totals.flag(positive_diagonal, at.row);
    if (real_part(centre) < 0) totals.flag(negative_diagonal, at.row);
    if (centre == T{}) totals.flag(zero_diagonal, at.row);
  }
};

/// Flags the first entry that is not the conjugate of its mirror image, to within `tolerance` times
/// the size of the entry or of the two diagonal entries that it joins.
template <class T>
struct FindAsymmetry {
  using Totals = TotalsOf<0, 1>;
  CsrRef<T> a;
  const T* diagonal;
  double tolerance;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      const int column = a.columns[p];
      const T value = a.values[p];
      const T mirror = conjugate(a.entry(column, static_cast<int>(at.row)));
      if (value == mirror) continue;
      const double coupling =
          ::sqrt(largest_part(diagonal[at.row])) * ::sqrt(largest_part(diagonal[column]));
      const double size = larger(coupling, largest_part(value));
      if (largest_part(widen(value) - widen(mirror)) > tolerance * size) totals.flag(0, p);
    }
  }
};

template <class T>
struct Reciprocals {
  const T* from;
  T* to;
  SPARSA_INLINE void operator()(Index i) const { to[i] = reciprocal(from[i]); }
};

}  // namespace sparsa::kernels
