// Kernels for a complex symmetric level. Its smoother would diverge where the diagonal is far from
// real, so each row is also multiplied by a phase that makes it real. Its prolongator is made from
// the real part of the result, so that R A P is complex symmetric again.
#pragma once

#include "sparse/kernels/blocks.hpp"

namespace sparsa::kernels {

/// The phase turns the diagonal by the lesser angle, since `scale` has the sign.
struct MeasurePhases {
  BlockRef<const Complex<double>> a;
  Complex<double>* phases;

  SPARSA_INLINE void operator()(Cell at) const {
    Complex<double> centre{};
    a.row(at.row).each(at, [&](Index p, int j) {
      if (j == at.row) centre = a.values[p];
    });
    centre = at.sum(centre);
    if (at.lane != 0) return;
    const double factor = (centre.re < 0 ? -1 : 1) / magnitude(centre);
    phases[at.row] = is_finite(factor) ? factor * conjugate(centre) : Complex<double>{1, 0};
  }
};

struct TakeTurnedRealParts {
  BlockRef<const Complex<double>> a;
  const Complex<double>* phases;
  Complex<double>* to;

  SPARSA_INLINE void operator()(Cell at) const {
    const Complex<double> phase = phases[at.row];
    a.row(at.row).each(at, [&](Index p, int) { to[p] = {(phase * a.values[p]).re, 0}; });
  }
};

struct FindImaginary {
  using Totals = TotalsOf<0, 1>;
  const Complex<double>* values;
  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    totals.raise(0, ::fabs(values[at.row].im));
  }
};

}  // namespace sparsa::kernels
