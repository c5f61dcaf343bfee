// Kernels that find an answer's residual, in double precision, and correct the answer. Each column
// is scaled by a power of two that brings b near 1, so no square overflows and the units of b do
// not change the iteration.
//
// An answer that needs more than one run is extended: it is x + low, where `low` keeps what x's
// type rounds away. Its residual can then fall far below that of any x (Demmel and others, 2006).
#pragma once

#include "analysis/kernels/analysis.hpp"
#include "dense/kernels/random.hpp"
#include "device/kernels/compensated.hpp"

namespace sparsa::kernels {

/// A figure of a vector as it is, and with each row divided by its norm in A.
struct Norms {
  double plain;
  double weighted;
};

/// What solve/verify/kernels/error_signs.hpp measures.
struct ErrorSigns {
  /// max |r|_i / d_i, where d = |A| max(|x|, floor) + |b|
  double backward = 1;
  /// The weighted norm of |A| |x| + |b|, scaled as a ColumnCheck's.
  double terms = 0;
  /// |x^H A x| / |x|^T |A| |x|. For a definite matrix, a relative change of the entries by this
  /// much can make x a null vector.
  double margin = 1;

  /// A bound on each element's relative error, if one is known.
  double bound = HUGE_VAL;

  /// The rest are of a correction z: max (|A| |z|)_i / d_i, and max |z| / max |x|.
  double change = 0;
  double step = 0;
  /// |r / d| / |A z / d|, which is near 1 if z has the scale of the error.
  double calibration = 1;
  /// The unknowns that z changes by more than each of `MeasureChange`'s thresholds.
  static constexpr int levels = 3;
  double changed[levels] = {};
};

/// Its norms are of scaled vectors.
struct ColumnCheck {
  Norms scale;
  Norms b;
  /// The residual of x as the caller gets it.
  Norms r;
  /// What a method can reduce: the residual of x + low, less Dirichlet rows and the null space.
  Norms reducible;
  /// Its largest element, among those that are not masked.
  Norms largest_r;
  /// The method got that residual times `gain`, which has the norm `handed`.
  double gain;
  double handed;
  /// The norm of b's part in the null space of A^H, if that is known.
  double null_b;
  /// b's largest element in a row of zeros.
  double stranded_b;
  /// x's largest element, not scaled; infinite if one is not finite.
  double largest_x;
  /// The same of the latest correction.
  double largest_step;
  /// MeasureInput's.
  TotalsOf<0, 6> found;
  ErrorSigns signs;
};

/// An element of a scaled vector, with the row weight and the scale of the weighted norms.
template <class W>
SPARSA_INLINE W weighed(W scaled, double weight, Norms scale) {
  return scale.weighted * (weight * (1 / scale.plain * scaled));
}

template <class T>
struct MeasureInput {
  enum { bad_b, bad_x, stranded_row, stranded, largest, largest_weighted };
  using Totals = TotalsOf<0, 6>;
  const Wide<T>* b;
  /// Null without a starting guess.
  const T* x;
  const double* weights;
  /// The first row's number over all ranks.
  Index first;
  ColumnCheck* checks;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const double size = largest_part(b[at.index()]);
    if (!is_finite(b[at.index()])) totals.flag(bad_b, at.row);
    if (x != nullptr && !is_finite(x[at.index()])) totals.flag(bad_x, at.row);
    totals.raise(largest, size);
    totals.raise(largest_weighted, weights[at.row] * size);
    if (weights[at.row] != 0 || size == 0) return;
    totals.flag(stranded_row, first + at.row);
    totals.raise(stranded, size);
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    ColumnCheck check{};
    check.scale = {unit_scale(totals.value[largest]), unit_scale(totals.value[largest_weighted])};
    check.stranded_b = check.scale.plain * totals.value[stranded];
    check.found = totals;
    checks[column] = check;
  }
};

/// Solves each Dirichlet row for its unknown.
template <class T>
struct SetDirichletRows {
  CsrRef<T> a;
  const RowKind* kinds;
  const T* diagonal;
  const Wide<T>* b;
  T* x;

  SPARSA_INLINE void operator()(Cell at) const {
    if (kinds[at.row] != RowKind::dirichlet) return;
    Wide<T> rest = b[at.index()];
    // Only in an adjoint does such a row store more than zeros beside its diagonal.
    for (Index p = a.begin(at.row); p < a.end(at.row); ++p) {
      if (a.values[p] == T{} || a.columns[p] == at.row) continue;
      rest -= widen(a.values[p]) * widen(x[Index{a.columns[p]} * at.columns + at.column]);
    }
    if constexpr (complex_type<T>) {
      x[at.index()] = convert<T>(rest * reciprocal(widen(diagonal[at.row])));
    } else {
      x[at.index()] = convert<T>(rest / diagonal[at.row]);
    }
  }
};

/// From b's coefficients in an orthonormal basis of the null space.
template <class W>
struct MeasureNullPart {
  using Totals = TotalsOf<1>;
  const W* coefficients;
  ColumnCheck* checks;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    totals.add(0, squared(checks[at.column].scale.plain * coefficients[at.index()]));
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    checks[column].null_b = ::sqrt(totals.value[0]);
  }
};

/// The same from one vector of that null space.
template <class T>
struct MeasureAlong {
  using Totals = TotalsOf<3>;
  const T* v;
  const Wide<T>* b;
  ColumnCheck* checks;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Wide<T> term =
        conjugate(widen(v[at.row])) * (checks[at.column].scale.plain * b[at.index()]);
    totals.add(0, real_part(term));
    totals.add(1, imag_part(term));
    totals.add(2, squared(v[at.row]));
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    checks[column].null_b = ::hypot(totals.value[0], totals.value[1]) / ::sqrt(totals.value[2]);
  }
};

/// r = scale (b - A x), and the norms
template <class T>
struct ResidualStep {
  using Input = T;
  using Sum = Wide<T>;
  using Totals = TotalsOf<4>;
  const Sum* b;
  const double* weights;
  Sum* r;
  ColumnCheck* checks;
  Norms scale = {};

  SPARSA_INLINE bool start(int column) {
    scale = checks[column].scale;
    return true;
  }

  SPARSA_INLINE void take(Cell at, Sum ax, Totals& totals) const {
    const Sum residual = b[at.index()] - ax;
    gather(at, residual, totals);
    r[at.index()] = scale.plain * residual;
  }

  SPARSA_INLINE void gather(Cell at, Sum residual, Totals& totals) const {
    const Sum given = b[at.index()];
    const double weight = weights[at.row];
    totals.add(0, squared(scale.plain * given));
    totals.add(1, squared(scale.weighted * (weight * given)));
    totals.add(2, squared(scale.plain * residual));
    totals.add(3, squared(scale.weighted * (weight * residual)));
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    checks[column].b = {::sqrt(totals.value[0]), ::sqrt(totals.value[1])};
    checks[column].r = {::sqrt(totals.value[2]), ::sqrt(totals.value[3])};
  }
};

/// The same from A x.
template <class T>
struct ResidualOfProduct : ResidualStep<T> {
  const T* product;
  SPARSA_INLINE void operator()(Cell at, typename ResidualStep<T>::Totals& totals) const {
    this->take(at, widen(product[at.index()]), totals);
  }
};

/// Adds up the lanes' sums. Their leading bits lie on one grid, so those add exactly.
SPARSA_INLINE void join_lanes(Cell at, CompensatedSum& part) {
  const double large = 2 * subgroup_size * at.max(::fabs(part.sum));
  const double leading = is_finite(large) ? (large + part.sum) - large : part.sum;
  part.add_small(part.sum - leading);
  part = {at.sum(leading), at.sum(part.errors), at.sum(part.error_sizes)};
}

/// The same with compensated sums. The norms are those for x, and r is that for x + low, unless
/// `low` is null.
template <class T>
struct AccurateResidual : ResidualStep<T> {
  /// Lanes cost a few of the extra bits, so only longer rows use them.
  static constexpr int longest_unshared = 1024;
  CsrRef<T> a;
  const T* x;
  const Wide<T>* low;

  SPARSA_INLINE void operator()(Cell at, typename ResidualStep<T>::Totals& totals) const {
    CompensatedResidual<Wide<T>> residual(at.lane == 0 ? this->b[at.index()] : Wide<T>{});
    Wide<T> of_low{};
    const bool shared = at.lanes > 1 && a.length(at.row) > longest_unshared;
    if (!shared && at.lane != 0) return;
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += shared ? at.lanes : 1) {
      const Index j = Index{a.columns[p]} * at.columns + at.column;
      residual.subtract(widen(a.values[p]), widen(x[j]));
      if (low != nullptr) of_low += widen(a.values[p]) * low[j];
    }
    if (shared) {
      join_lanes(at, residual.re);
      join_lanes(at, residual.im);
      of_low = at.sum(of_low);
      if (at.lane != 0) return;
    }
    this->gather(at, residual.value(), totals);
    residual.subtract_small(of_low);
    this->r[at.index()] = this->scale.plain * residual.value();
  }
};

/// r = 0 in Dirichlet rows, and the sizes of what is left and of x
template <class T>
struct ConfineResidual {
  using W = Wide<T>;
  using Totals = TotalsOf<2, 3>;
  const RowKind* kinds;
  const double* weights;
  const T* x;
  W* r;
  ColumnCheck* checks;
  Norms scale = {};

  SPARSA_INLINE bool start(int column) {
    scale = checks[column].scale;
    return true;
  }

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    totals.raise(4, is_finite(x[at.index()]) ? largest_part(x[at.index()]) : HUGE_VAL);
    if (kinds[at.row] == RowKind::dirichlet) {
      r[at.index()] = W{};
      return;
    }
    const W plain = r[at.index()];
    const W weighted = weighed(plain, weights[at.row], scale);
    totals.add(0, squared(plain));
    totals.add(1, squared(weighted));
    totals.raise(2, largest_part(plain));
    totals.raise(3, largest_part(weighted));
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    checks[column].reducible = {::sqrt(totals.value[0]), ::sqrt(totals.value[1])};
    checks[column].largest_r = {totals.value[2], totals.value[3]};
    checks[column].largest_x = totals.value[4];
    checks[column].signs = {};
  }
};

/// Gives a method the residual in its own type, weighted or not, and brought near 1.
template <class T>
struct HandOver {
  using Totals = TotalsOf<1>;
  /// Null unless it is to be weighted.
  const double* weights;
  const Wide<T>* r;
  T* handed;
  ColumnCheck* checks;
  Norms scale = {};
  double gain = 1;

  SPARSA_INLINE bool start(int column) {
    const Norms largest = checks[column].largest_r;
    scale = checks[column].scale;
    gain = unit_scale(weights != nullptr ? largest.weighted : largest.plain);
    return true;
  }

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Wide<T> plain = r[at.index()];
    const Wide<T> value =
        gain * (weights != nullptr ? weighed(plain, weights[at.row], scale) : plain);
    totals.add(0, squared(value));
    handed[at.index()] = convert<T>(value);
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    checks[column].gain = gain;
    checks[column].handed = ::sqrt(totals.value[0]);
  }
};

/// Adds a method's correction to x in the columns of `chosen`. The old x takes the correction's
/// place, so that a step for the worse can be undone.
template <class T>
struct ApplyCorrection {
  using Totals = TotalsOf<0, 1>;
  ColumnCheck* checks;
  std::uint32_t chosen;
  /// Whether the residual was handed over weighted.
  bool weighted;
  T* correction;
  T* x;
  /// Null unless the answer is extended; and room for its old value.
  Wide<T>* low;
  Wide<T>* old_low;
  double loss = 0;
  double unscale = 0;

  SPARSA_INLINE bool start(int column) {
    loss = 1 / checks[column].gain;
    unscale = 1 / (weighted ? checks[column].scale.weighted : checks[column].scale.plain);
    return (chosen >> column & 1) != 0;
  }

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index i = at.index();
    const Wide<T> old = widen(x[i]);
    const Wide<T> step = unscale * (loss * widen(correction[i]));
    const Wide<T> change = low != nullptr ? low[i] + step : step;
    const Wide<T> sum = old + change;
    const Wide<T> next = sizeof(Real<T>) == sizeof(float) ? rounded_to_single(sum) : sum;
    if (low != nullptr) {
      old_low[i] = low[i];
      low[i] = (sum - next) + lost_in_sum(old, change, sum);
    }
    correction[i] = x[i];
    x[i] = convert<T>(next);
    totals.raise(0, largest_part(step));
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    checks[column].largest_step = totals.value[0];
  }
};

}  // namespace sparsa::kernels
