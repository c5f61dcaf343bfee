// What LSMR and LSQR share: the Golub-Kahan process on A D, where D scales the columns, and their
// stopping rules. No vector is normalised: its norm is kept beside it. v is kept as z = D v, so
// that it can be multiplied by A as it is, and the methods' iterates are in the caller's units.
#pragma once

#include "dense/kernels/combine.hpp"
#include "krylov/kernels/monitor.hpp"
#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

/// Zero for a zero divisor, which only an exhausted space or an empty column gives.
SPARSA_INLINE double over(double a, double b) { return b != 0 ? a / b : 0; }

/// D, which is the same for all columns if `each` is null.
struct ColumnScaling : RowFactors {
  double inverse_of_all = 1;

  /// |y / D|^2, for an element in this row.
  template <class T>
  SPARSA_INLINE double unscaled_square(Index row, T y) const {
    return squared((each != nullptr ? over(1, each[row]) : inverse_of_all) * widen(y));
  }
};

/// The norm of each row of A^H with `damp` beside it, and 1 over that.
template <class T>
struct MeasureColumns {
  enum { largest_norm, largest_weight };
  using Totals = TotalsOf<0, 2>;
  CsrRef<T> adjoint;
  double damp;
  double* norms;
  double* weights;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index begin = adjoint.begin(at.row) + at.lane;
    const Index end = adjoint.end(at.row);
    double largest = 0;
    for (Index p = begin; p < end; p += at.lanes) {
      largest = larger(largest, largest_part(adjoint.values[p]));
    }
    const double scale = unit_scale(at.max(largest));
    double squares = 0;
    for (Index p = begin; p < end; p += at.lanes) {
      squares += squared(scale * widen(adjoint.values[p]));
    }
    const double norm = ::hypot(::sqrt(at.sum(squares)) / scale, damp);
    if (at.lane != 0) return;
    const double weight = smaller(over(1, norm), 0x1p1000);
    norms[at.row] = norm;
    weights[at.row] = weight;
    totals.raise(largest_norm, norm);
    totals.raise(largest_weight, weight);
  }
};

/// sums = factors (|A| |x| + |added|), and ratios = |above| / sums, or 0 where that is 0. Any of
/// `added`, `sums` and `ratios` may be null, and a null `above` stands for ones.
template <class T>
struct MagnitudeProduct {
  CsrRef<T> a;
  const Wide<T>* x;
  const Wide<T>* added;
  RowFactors factors;
  Wide<T>* sums;
  const Wide<T>* above;
  double* ratios;

  SPARSA_INLINE void operator()(Cell at) const {
    double sum = 0;
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      sum += factors.of(at.row) * largest_part(a.values[p]) *
             largest_part(x[Index{a.columns[p]} * at.columns + at.column]);
    }
    sum = at.sum(sum);
    if (at.lane != 0) return;
    const Index i = at.index();
    if (added != nullptr) sum += factors.of(at.row) * largest_part(added[i]);
    if (sums != nullptr) sums[i] = convert<Wide<T>>(sum);
    if (ratios != nullptr) ratios[i] = over(above != nullptr ? largest_part(above[i]) : 1, sum);
  }
};

/// Half a step, for the product of M and a vector w of norm `source`:
///   new y = D^2 (M w + damp low) / source - (source / old) y,   and the norm of new y / D.
/// For u, D is 1 and there is no `low`.
template <class T>
struct BidiagonalStep {
  using Input = T;
  using Sum = T;
  using Totals = TotalsOf<1>;
  MonitorRef monitor;
  /// These have a norm for each column. `rest`, unless it is null, is that of y's other part.
  const double* source;
  const double* old;
  const double* rest;
  double* result;
  T* y;
  ColumnScaling d = {};
  const T* low = nullptr;
  double damp = 0;
  double of_product = 0;
  double of_y = 0;

  SPARSA_INLINE bool start(int column) {
    of_product = over(1, source[column]);
    of_y = over(source[column], old[column]);
    return monitor.active(column);
  }

  SPARSA_INLINE void take(Cell at, T product, Totals& totals) const {
    const Index i = at.index();
    const double scale = d.of(at.row);
    Wide<T> sum = widen(product);
    if (low != nullptr) sum += damp * widen(low[i]);
    const Wide<T> value = scale * (scale * of_product * sum) - of_y * widen(y[i]);
    totals.add(0, d.unscaled_square(at.row, value));
    y[i] = convert<T>(value);
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    result[column] = ::hypot(::sqrt(totals.value[0]), rest != nullptr ? rest[column] : 0.0);
  }
};

/// Why a run stopped, with the numbers that Paige and Saunders give the reasons.
enum class LstsqRule : int { none, fits, orthogonal, condition, fits_exactly, orthogonal_exactly };

/// The squared norm of the inverse of a growing upper bidiagonal matrix, from below and within some
/// tens of per cent (Meurant and Tichy, 2019).
struct InverseNorm {
  double squared = 0;
  /// The squared norm of the inverse's last column, and its product with the leading direction.
  double column = 0;
  double overlap = 0;
  double theta = 0;

  /// Adds a column with `rho` on the diagonal. The next will have `next_theta` above its own.
  SPARSA_INLINE void extend(double rho, double next_theta) {
    const double coupling = over(theta, rho) * overlap;
    column = over(1 + theta * theta * column, rho * rho);
    const double gap = ::hypot(squared - column, 2 * coupling);
    const double share = smaller(1.0, larger(0.0, (1 - over(squared - column, gap)) / 2));
    squared += gap * share;
    overlap = ::sqrt(1 - share) * coupling + ::sqrt(share) * column;
    theta = ::fabs(next_theta);
  }
};

/// One column's bounds and estimates, for the matrix A D and a first residual of norm 1.
struct LstsqGauge {
  /// It stops once |r| <= residual_bound + atol |A| |x|, or |A^H r| <= (normal_bound + atol |A|)
  /// |r|, or the condition number reaches its bound, or rounding hides what is left.
  double residual_bound = 0;
  double normal_bound = 0;
  double atol = 0;
  double condition_bound = HUGE_VAL;
  /// The first two rules also wait until the error left is at most error_bound + error_share |x|.
  double error_bound = HUGE_VAL;
  double error_share = 0;
  /// What is known beforehand of the norm of the pseudoinverse.
  double known_inverse = 0;
  /// Whether the columns are known to be independent, so that it may go on past rounding.
  bool regular = false;

  double residual = 1;
  double normal = 0;
  /// The Frobenius norm of the bidiagonal matrix, and the largest of its columns.
  double norm_a = 0;
  double largest_column = 0;
  double condition = 0;
  double last_alpha = 0;
  InverseNorm inverse = {};
  LstsqRule rule = LstsqRule::none;

  /// Adds the column (alpha_k, beta_k+1), given beta_k+1 and alpha_k+1.
  SPARSA_INLINE void extend(double beta, double alpha) {
    const double column = ::hypot(last_alpha, beta);
    norm_a = ::hypot(norm_a, column);
    largest_column = larger(largest_column, column);
    last_alpha = alpha;
  }

  SPARSA_INLINE LstsqRule first_rule_met(double norm_x, double epsilon) const {
    const double gain = larger(known_inverse, ::sqrt(inverse.squared));
    if (!(gain * smaller(residual, gain * normal) > error_bound + error_share * norm_x)) {
      if (residual <= residual_bound + atol * norm_a * norm_x) return LstsqRule::fits;
      if (normal <= (normal_bound + atol * norm_a) * residual) return LstsqRule::orthogonal;
    }
    if (condition >= condition_bound) return LstsqRule::condition;
    if (regular) return LstsqRule::none;
    if (residual <= epsilon / 2 * (1 + largest_column * norm_x)) return LstsqRule::fits_exactly;
    // Past this point, rounding makes a zero singular value a tiny one, and x grows without bound.
    if (normal <= 4 * epsilon * largest_column * residual) return LstsqRule::orthogonal_exactly;
    return LstsqRule::none;
  }
};

/// What a method's kernels see of the process. The arrays have an element for each column.
struct BidiagonalRef {
  MonitorRef monitor;
  const double* alpha;
  const double* beta;
  LstsqGauge* gauges;
  ColumnScaling d;

  /// Counts an iteration, whose estimates are in the gauge, and stops if a rule is met.
  SPARSA_INLINE void judge(int column, double norm_x, double epsilon) const {
    LstsqGauge& gauge = gauges[column];
    gauge.rule = gauge.first_rule_met(norm_x, epsilon);
    monitor.record(column, gauge.residual * gauge.residual);
    if (gauge.rule != LstsqRule::none && monitor.active(column)) monitor.halt(column, Stop::target);
  }
};

}  // namespace sparsa::kernels
