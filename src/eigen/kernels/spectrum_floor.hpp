// What the rows of a Hermitian matrix say of its smallest eigenvalue.
#pragma once

#include "device/kernels/kernel.hpp"
#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

/// Each row is divided by its element of `masses`, if there are any. One without mass is skipped.
template <class T>
struct FindSpectrumFloor {
  /// Totals are maxima, so the least of some numbers x is kept in two: -x for those below zero,
  /// and 1 / x for the others.
  using Totals = TotalsOf<0, 5>;
  enum { edge_below, edge_above, centre_below, centre_above, empty_rows };
  CsrRef<T> a;
  const T* masses;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    double centre = 0;
    double radius = 0;
    for (Index k = a.begin(at.row) + at.lane; k < a.end(at.row); k += at.lanes) {
      const bool central = a.columns[k] == at.row;
      centre += central ? real_part(a.values[k]) : 0;
      radius += central ? 0 : magnitude(a.values[k]);
    }
    centre = at.sum(centre);
    radius = at.sum(radius);
    if (at.lane != 0) return;
    const double mass = masses != nullptr ? real_part(masses[at.row]) : 1;
    if (mass == 0) return;
    lower(totals, edge_below, (centre - radius) / mass);
    if (centre == 0 && radius == 0) {
      totals.raise(empty_rows, 1);
    } else {
      lower(totals, centre_below, centre / mass);
    }
  }

  SPARSA_INLINE static void lower(Totals& totals, int below, double x) {
    totals.raise(below, -x);
    totals.raise(below + 1, 1 / ::fabs(x));
  }

  /// Of Gershgorin's discs the leftmost edge, or the least centre of a row that is not empty.
  static double least(const Totals& totals, int below) {
    return totals.value[below] > 0 ? -totals.value[below] : 1 / totals.value[below + 1];
  }
};

}  // namespace sparsa::kernels
