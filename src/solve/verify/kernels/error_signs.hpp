// Kernels that compute an answer's error indicators. Each row is measured relative to its own
// terms, so that the scaling of rows and unknowns does not matter.
#pragma once

#include "device/kernels/hash.hpp"
#include "solve/verify/kernels/verify.hpp"

namespace sparsa::kernels {

/// Rows whose backward error is under this are masked. It is low enough for any condition number at
/// which refinement converges, and attainable in extended precision.
SPARSA_INLINE double mask_level(bool single) { return single ? 1e-15 : 1e-22; }

/// The denominator of a row's backward error. Floors on x's elements guard the rows where x has
/// decayed to almost zero (Arioli, Demmel and Duff, 1989).
template <class T>
struct RowTerms {
  CsrRef<T> a;
  const T* x;
  /// Null for none.
  const double* floors;

  static constexpr double least = least_judged(sizeof(Real<T>) == sizeof(float));

  /// |A| |x| and |A| max(|x|, floor), as the real and the imaginary part.
  SPARSA_INLINE Complex<double> sums(Cell at) const {
    Complex<double> sums{};
    SPARSA_UNROLL_BY(2)
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      const Index j = Index{a.columns[p]} * at.columns + at.column;
      const double size = largest_part(x[j]);
      const double floor = floors != nullptr ? larger(floors[j], least) : least;
      sums += largest_part(a.values[p]) * Complex<double>{size, larger(size, floor)};
    }
    return at.sum(sums);
  }
};

/// For each cell: d, scaled; and the share of it that x's own terms make up.
struct alignas(8) Denominator {
  double value;
  float share;
};

/// Finds the denominators and the backward error. It masks the residual, by zeros, in rows where it
/// is under `mask` times d: a method then sees the other rows, however light they are.
template <class T>
struct MeasureBackward {
  static constexpr int one_column_lanes = other_lanes;
  enum { terms, energy, energy_terms, backward, largest, largest_weighted };
  using Totals = TotalsOf<3, 3>;
  RowTerms<T> rows;
  /// For an operator, whose `a` is empty: an estimate of |A| max(|x|, floor) from random products.
  const double* probed;
  const double* weights;
  const Wide<T>* b;
  double mask;
  Wide<T>* r;
  Denominator* denominators;
  ColumnCheck* checks;
  Norms scale = {};
  double unit = 0;

  SPARSA_INLINE bool start(int column) {
    scale = checks[column].scale;
    unit = unit_scale(checks[column].largest_x);
    return true;
  }

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index i = at.index();
    const Complex<double> sums =
        probed != nullptr ? Complex<double>{probed[i], probed[i]} : rows.sums(at);
    if (at.lane != 0) return;
    const double given = largest_part(b[i]);
    const double own = scale.plain * (sums.re + given);
    // Compensated sums fail near underflow.
    const double d = larger(scale.plain * (sums.im + given), 1e-280);
    denominators[i] = {d, static_cast<float>(own / d)};
    const Wide<T> element = unit * widen(rows.x[i]);
    totals.add(terms, squared(weighed(own, weights[at.row], scale)));
    totals.add(energy, real_part(conjugate(element) * (scale.plain * b[i] - r[i])));
    totals.add(energy_terms, largest_part(element) * (scale.plain * sums.re));

    const double size = largest_part(r[i]);
    totals.raise(backward, size / d);
    if (size <= mask * d) {
      r[i] = Wide<T>{};
    } else {
      totals.raise(largest, size);
      totals.raise(largest_weighted, weighed(size, weights[at.row], scale));
    }
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    ErrorSigns& found = checks[column].signs;
    found.backward = totals.value[backward];
    found.terms = ::sqrt(totals.value[terms]);
    const double whole = totals.value[energy_terms];
    found.margin = whole > 0 ? ::fabs(totals.value[energy]) / whole : 1;
    checks[column].largest_r = {totals.value[largest], totals.value[largest_weighted]};
  }
};

/// y = b / diagonal
template <class T>
struct DivideByDiagonal {
  const T* diagonal;
  const Wide<T>* b;
  T* y;
  SPARSA_INLINE void operator()(Cell at) const {
    y[at.index()] = convert<T>(reciprocal(widen(diagonal[at.row])) * b[at.index()]);
  }
};

/// The inverse of an M-matrix A = D - N has no negative entry. So if y = b / D has one sign, and
/// |r| <= k |A| |y| = k (|b| + N |y|), no element of x has a relative error over 2 k, however
/// ill-conditioned A is. The caller knows that A's diagonal dominates weakly; this checks the rest.
template <class T>
struct MeasureBound {
  enum { ratio, positive, negative, unsuitable };
  using Totals = TotalsOf<0, 4>;
  CsrRef<T> a;
  const T* diagonal;
  const T* y;
  const Wide<T>* r;
  ColumnCheck* checks;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const bool flipped = real_part(diagonal[at.row]) < 0;
    double terms = 0;
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      const double value = flipped ? -real_part(a.values[p]) : real_part(a.values[p]);
      if (imag_part(a.values[p]) != 0 || (value > 0 && a.columns[p] != at.row))
        totals.raise(unsuitable, 1);
      terms += ::fabs(value) * largest_part(y[Index{a.columns[p]} * at.columns + at.column]);
    }
    terms = at.sum(terms);
    if (at.lane != 0) return;
    const T own = y[at.index()];
    if (imag_part(own) != 0 || !is_finite(own)) totals.raise(unsuitable, 1);
    totals.raise(positive, real_part(own) > 0 ? 1 : 0);
    totals.raise(negative, real_part(own) < 0 ? 1 : 0);
    const double size = largest_part(r[at.index()]);
    if (size > 0) totals.raise(ratio, size / (checks[at.column].scale.plain * terms));
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    const bool holds =
        totals.value[unsuitable] == 0 && totals.value[positive] * totals.value[negative] == 0;
    checks[column].signs.bound = holds ? 2 * totals.value[ratio] : HUGE_VAL;
  }
};

/// Measures a correction z, which is for the residual as it was handed over, unweighted.
///
/// A field that is small only by cancellation does not show in the backward error. So this also
/// counts the unknowns whose relative change exceeds a threshold: a few do wherever x changes sign,
/// but a whole field does if it is wrong.
template <class T>
struct MeasureChange {
  static constexpr int one_column_lanes = other_lanes;
  enum { changed, residuals = ErrorSigns::levels, products, change, step };
  using Totals = TotalsOf<ErrorSigns::levels + 2, 2>;
  /// From one threshold to the next.
  static constexpr double spacing = 300;

  CsrRef<T> a;
  const T* x;
  const T* z;
  /// For an operator, whose `a` is empty: A z.
  const T* product;
  const Wide<T>* r;
  const Denominator* denominators;
  double threshold;
  /// A change of a row's terms under this is only rounding.
  double noise;
  ColumnCheck* checks;
  double loss = 0;
  double unscale = 0;

  SPARSA_INLINE bool start(int column) {
    loss = 1 / checks[column].gain;
    unscale = 1 / checks[column].scale.plain;
    return true;
  }

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index i = at.index();
    Wide<T> sum{};
    double sizes = 0;
    SPARSA_UNROLL_BY(2)
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      const Wide<T> term =
          widen(a.values[p]) * widen(z[Index{a.columns[p]} * at.columns + at.column]);
      sum += term;
      sizes += largest_part(term);
    }
    sum = product != nullptr ? widen(product[i]) : at.sum(sum);
    sizes = product != nullptr ? largest_part(sum) : at.sum(sizes);
    if (at.lane != 0) return;

    const Denominator d = denominators[i];
    const double inverse = 1 / d.value;
    const double relative = loss * sizes * inverse;
    const double moved = unscale * (loss * largest_part(z[i]));
    totals.add(residuals, squared(inverse * r[i]));
    totals.add(products, squared(inverse * (loss * sum)));
    totals.raise(change, is_finite(z[i]) ? relative : HUGE_VAL);
    totals.raise(step, moved);
    if (relative <= noise) return;
    double bound = threshold * largest_part(x[i]);
    SPARSA_UNROLL
    for (int level = 0; level < ErrorSigns::levels; ++level, bound *= spacing) {
      totals.add(changed + level, d.share * moved > bound ? 1 : 0);
    }
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    ErrorSigns& found = checks[column].signs;
    found.change = totals.value[change];
    found.step = totals.value[step] > 0 ? totals.value[step] / checks[column].largest_x : 0;
    const double made = totals.value[products];
    found.calibration = made > 0 ? ::sqrt(totals.value[residuals] / made) : 1;
    SPARSA_UNROLL
    for (int level = 0; level < ErrorSigns::levels; ++level) {
      found.changed[level] = totals.value[changed + level];
    }
  }
};

/// y = max(|x|, floor max |x|) times numbers in (-1, 1) that look random. The terms of A y then
/// seldom cancel.
template <class T>
struct ScatterSizes {
  const T* x;
  const ColumnCheck* checks;
  double floor;
  unsigned salt;
  T* y;

  SPARSA_INLINE void operator()(Cell at) const {
    const double size = larger(largest_part(x[at.index()]), floor * checks[at.column].largest_x);
    y[at.index()] = convert<T>(size * (scramble(at.row, salt) * 0x1p-30 - 1));
  }
};

/// Keeps the largest of such products, doubled because the random factors average 1/2 in magnitude.
template <class T>
struct GatherSizes {
  const T* product;
  bool first;
  double* sizes;

  SPARSA_INLINE void operator()(Cell at) const {
    const double size = 2 * largest_part(product[at.index()]);
    sizes[at.index()] = first ? size : larger(size, sizes[at.index()]);
  }
};

}  // namespace sparsa::kernels
