// Kernels that judge an answer, in double precision. Each column is scaled by a power of two that
// brings b near 1, so no square overflows and the units of b do not change the iteration.
#pragma once

#include "kernels/inspect.hpp"

namespace sparsa::kernels {

/// Norms are of scaled vectors; "weighted" ones divide each row by its norm in A.
struct ColumnCheck {
  double scale;
  double weighted_scale;
  double b;
  double weighted_b;
  double r;
  double weighted_r;
  /// The norm of what a method is given of r: nothing in Dirichlet rows or in the null space.
  double reducible;
  /// The norm of b's part in the null space of a Hermitian matrix.
  double null_b;
  /// The norm of |A| |x| + |b|.
  double magnitude;
  double weighted_magnitude;
  /// x's largest element, not scaled; infinite if one is not finite.
  double largest_x;
  /// The same of the latest correction.
  double largest_step;
  /// The first rows of b and of x that are not finite.
  TotalsOf<0, 5> found;
};

template <class T>
struct MeasureInput {
  enum { bad_b, bad_x, largest, largest_weighted, largest_x };
  using Totals = TotalsOf<0, 5>;
  const Wide<T>* b;
  /// Null without a starting guess.
  const T* x;
  const double* weights;
  ColumnCheck* checks;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Wide<T> value = b[at.index()];
    if (!is_finite(value)) totals.flag(bad_b, at.row);
    if (x != nullptr && !is_finite(x[at.index()])) totals.flag(bad_x, at.row);
    if (x != nullptr) totals.raise(largest_x, largest_part(x[at.index()]));
    totals.raise(largest, largest_part(value));
    totals.raise(largest_weighted, weights[at.row] * largest_part(value));
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    ColumnCheck check{};
    check.scale = unit_scale(totals.value[largest]);
    check.weighted_scale = unit_scale(totals.value[largest_weighted]);
    check.largest_x = totals.value[largest_x];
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

/// r = 0 in Dirichlet rows, and the norm of what is left
template <class T>
struct ConfineResidual {
  using Totals = TotalsOf<1>;
  const RowKind* kinds;
  T* r;
  ColumnCheck* checks;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    if (kinds[at.row] == RowKind::dirichlet) {
      r[at.index()] = T{};
    } else {
      totals.add(0, squared(r[at.index()]));
    }
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    checks[column].reducible = ::sqrt(totals.value[0]);
  }
};

/// From b's coefficients in an orthonormal basis of the null space.
template <class W>
struct MeasureNullPart {
  using Totals = TotalsOf<1>;
  const W* coefficients;
  ColumnCheck* checks;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    totals.add(0, squared(checks[at.column].scale * coefficients[at.index()]));
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    checks[column].null_b = ::sqrt(totals.value[0]);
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
  T* r;
  ColumnCheck* checks;
  double scale = 0;
  double weighted_scale = 0;

  SPARSA_INLINE bool start(int column) {
    scale = checks[column].scale;
    weighted_scale = checks[column].weighted_scale;
    return true;
  }

  SPARSA_INLINE void take(Cell at, Sum ax, Totals& totals) const {
    store(at, b[at.index()] - ax, totals);
  }

  SPARSA_INLINE void store(Cell at, Sum residual, Totals& totals) const {
    const Sum given = b[at.index()];
    const double weight = weights[at.row];
    totals.add(0, squared(scale * given));
    totals.add(1, squared(weighted_scale * (weight * given)));
    totals.add(2, squared(scale * residual));
    totals.add(3, squared(weighted_scale * (weight * residual)));
    r[at.index()] = convert<T>(scale * residual);
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    checks[column].b = ::sqrt(totals.value[0]);
    checks[column].weighted_b = ::sqrt(totals.value[1]);
    checks[column].r = checks[column].reducible = ::sqrt(totals.value[2]);
    checks[column].weighted_r = ::sqrt(totals.value[3]);
  }
};

/// The same where r holds A x at the start.
template <class T>
struct ResidualOfProduct : ResidualStep<T> {
  SPARSA_INLINE void operator()(Cell at, typename ResidualStep<T>::Totals& totals) const {
    this->take(at, widen(this->r[at.index()]), totals);
  }
};

/// A sum of products, as if in twice the precision (Ogita, Rump and Oishi, 2005).
struct CompensatedSum {
  double sum;
  double errors = 0;
  double error_sizes = 0;

  SPARSA_INLINE void add(double a, double b) {
    // As an fma, so that no compiler fuses it into the sums below.
    const double product = ::fma(a, b, 0.0);
    const double next = sum + product;
    const double taken = next - sum;
    const double of_product = ::fma(a, b, -product);
    const double of_sum = (sum - (next - taken)) + (product - taken);
    errors += of_product + of_sum;
    error_sizes += ::fabs(of_product) + ::fabs(of_sum);
    sum = next;
  }
  /// Never smaller than what even this precision leaves in doubt.
  SPARSA_INLINE double value() const {
    const double doubt = 0x1p-52 * error_sizes;
    return ::fabs(sum + errors) < doubt ? doubt : sum + errors;
  }
};

/// The same with compensated sums, by one lane for each row.
template <class T>
struct AccurateResidual : ResidualStep<T> {
  CsrRef<T> a;
  const T* x;

  SPARSA_INLINE void operator()(Cell at, typename ResidualStep<T>::Totals& totals) const {
    CompensatedSum re{real_part(this->b[at.index()])};
    CompensatedSum im{imag_part(this->b[at.index()])};
    for (Index p = a.begin(at.row); p < a.end(at.row); ++p) {
      const T value = -a.values[p];
      const T element = x[Index{a.columns[p]} * at.columns + at.column];
      re.add(real_part(value), real_part(element));
      if constexpr (complex_type<T>) {
        re.add(-value.im, element.im);
        im.add(value.re, element.im);
        im.add(value.im, element.re);
      }
    }
    this->store(at, convert<Wide<T>>(Complex<double>{re.value(), im.value()}), totals);
  }
};

/// y = x, with signs that a hash of the row picks. They may be the same block.
template <class T>
struct MixSigns {
  const T* x;
  T* y;
  SPARSA_INLINE void operator()(Cell at) const {
    y[at.index()] = mix_bits(mix_bits(at.row + 1)) >> 63 != 0 ? -x[at.index()] : x[at.index()];
  }
};

/// The size of the terms in b - A x, whose rounding sets the floor under the residual.
template <class T>
struct MeasureTerms {
  using Totals = TotalsOf<2>;
  CsrRef<T> a;
  const double* weights;
  const Wide<T>* b;
  const T* x;
  /// For an operator, whose `a` is empty: A times x with mixed signs, in which terms do not cancel.
  const T* mixed_product;
  ColumnCheck* checks;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    double sum = 0;
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      sum += magnitude(a.values[p]) * magnitude(x[Index{a.columns[p]} * at.columns + at.column]);
    }
    sum = at.sum(sum) + magnitude(b[at.index()]);
    if (at.lane != 0) return;
    if (mixed_product != nullptr) sum += 2 * magnitude(mixed_product[at.index()]);
    totals.add(0, squared(checks[at.column].scale * sum));
    totals.add(1, squared(checks[at.column].weighted_scale * (weights[at.row] * sum)));
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    checks[column].magnitude = ::sqrt(totals.value[0]);
    checks[column].weighted_magnitude = ::sqrt(totals.value[1]);
  }
};

/// x += correction / scale in the columns of `chosen`. The old x takes the correction's place, so
/// that a step for the worse can be undone.
template <class T>
struct ApplyCorrection {
  using Totals = TotalsOf<0, 2>;
  ColumnCheck* checks;
  std::uint32_t chosen;
  /// Whether the correction has the weighted scale.
  bool weighted;
  T* correction;
  T* x;
  double unscale = 0;

  SPARSA_INLINE bool start(int column) {
    unscale = 1 / (weighted ? checks[column].weighted_scale : checks[column].scale);
    return (chosen >> column & 1) != 0;
  }

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const T old = x[at.index()];
    const Wide<T> step = unscale * widen(correction[at.index()]);
    const T next = convert<T>(widen(old) + step);
    x[at.index()] = next;
    correction[at.index()] = old;
    totals.raise(0, is_finite(next) ? largest_part(next) : HUGE_VAL);
    totals.raise(1, largest_part(step));
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    checks[column].largest_x = totals.value[0];
    checks[column].largest_step = totals.value[1];
  }
};

}  // namespace sparsa::kernels
