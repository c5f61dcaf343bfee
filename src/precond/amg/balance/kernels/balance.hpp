// Kernels that find and apply the weights of precond/amg/balance/balance.hpp. All matrices here are
// scalar. A line is a row or a column. With a positive diagonal, a "pull" is a negative
// off-diagonal entry, as in an M-matrix, and a "push" is a positive one.
#pragma once

#include "device/kernels/hash.hpp"
#include "device/kernels/names.hpp"
#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

/// By how much lines outweigh their bounds: the sum of the logarithms of the ratios over 1, and the
/// largest.
struct Excess {
  enum { sum, largest };
  using Totals = TotalsOf<1, 1>;

  SPARSA_INLINE static void count(double weight, double bound, Totals& totals) {
    if (weight <= bound && is_finite(bound)) return;
    const double ratio = weight / bound;
    const double logarithm = ratio >= 1 && is_finite(ratio) ? ::log(ratio) : 1e30;
    totals.add(sum, logarithm);
    totals.raise(largest, logarithm);
  }
};

/// The excess of columns over their rows and diagonals, for one row in each `step`. It finds a
/// column by its row's mirror images, so an entry that has none counts as a great excess. Finite
/// elements have entries of both signs, whose sums are in balance though their magnitudes are not,
/// so the lesser of those two excesses counts.
template <class T>
struct ProbeColumns : Excess {
  CsrRef<T> a;
  /// Zero for Dirichlet rows.
  const double* coupling;
  Index step;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const auto i = static_cast<int>(at.row * step + scramble(at.row) % step);
    double centre = 0;
    double row = 0;
    double column = 0;
    double diagonal = 0;
    double row_sum = 0;
    double column_sum = 0;
    for (Index p = a.begin(i) + at.lane, end = a.end(i); p < end; p += at.lanes) {
      const int j = a.columns[p];
      const double size = magnitude(a.values[p]);
      if (j == i) centre = size;
      if (j == i) diagonal = real_part(a.values[p]);
      if (j == i || coupling[j] == 0) continue;
      const Index mirror = a.find(j, i);
      if (mirror >= 0) column += magnitude(a.values[mirror]);
      if (mirror < 0 && size > 0) count(1, 0, totals);
      if (mirror >= 0) column_sum += real_part(a.values[mirror]);
      row += size;
      row_sum += real_part(a.values[p]);
    }
    centre = at.sum(centre);
    const double bound = larger(centre, at.sum(row));
    column = at.sum(column);
    const double pulling = at.sum(diagonal) < 0 ? 1 : -1;
    const double net_bound = larger(centre, pulling * at.sum(row_sum));
    const double net = pulling * at.sum(column_sum);
    if (at.lane != 0 || coupling[i] == 0) return;
    const bool by_sums = !complex_type<T> && net / net_bound < column / bound;
    count(by_sums ? net : column, by_sums ? net_bound : bound, totals);
  }
};

/// A real matrix with a positive diagonal, and without the columns of Dirichlet rows. With a `size`
/// of 0 all other entries pull. Otherwise they keep their signs beside the diagonal's, and only
/// those stay that join like unknowns of nodes of that size.
template <class T>
struct TakeRealEntries {
  CsrRef<T> a;
  const double* coupling;
  NamesRef names;
  int size;
  double* to;

  SPARSA_INLINE void operator()(Cell at) const {
    const double sign = real_part(a.entry(at.row, static_cast<int>(at.row))) < 0 ? -1 : 1;
    for (Index p = a.begin(at.row) + at.lane, end = a.end(at.row); p < end; p += at.lanes) {
      const int j = a.columns[p];
      if (j == at.row) {
        to[p] = magnitude(a.values[p]);
      } else if (coupling[j] == 0 || (size > 1 && (names[j] - names[at.row]) % size != 0)) {
        to[p] = 0;
      } else {
        to[p] = size > 0 ? sign * real_part(a.values[p]) : -magnitude(a.values[p]);
      }
    }
  }
};

/// to = diag(left) A diag(right)
template <class T>
struct WeighEntries {
  CsrRef<T> a;
  const double* left;
  const double* right;
  T* to;

  SPARSA_INLINE void operator()(Cell at) const {
    for (Index p = a.begin(at.row) + at.lane, end = a.end(at.row); p < end; p += at.lanes) {
      to[p] = left[at.row] * (right[a.columns[p]] * a.values[p]);
    }
  }
};

/// Of a row or a column. None is negative, but for a coarse diagonal.
struct LineSums {
  double diagonal;
  double pull;
  double push;
};

struct SumLines {
  CsrRef<double> a;
  LineSums* to;

  SPARSA_INLINE void operator()(Cell at) const {
    LineSums own{0, 0, 0};
    for (Index p = a.begin(at.row) + at.lane, end = a.end(at.row); p < end; p += at.lanes) {
      const double value = a.values[p];
      if (a.columns[p] == at.row) {
        own.diagonal = value;
      } else if (value < 0) {
        own.pull -= value;
      } else {
        own.push += value;
      }
    }
    const LineSums all{at.sum(own.diagonal), at.sum(own.pull), at.sum(own.push)};
    if (at.lane == 0) to[at.row] = all;
  }
};

/// The excess of each line's net pull over its diagonal, or over the pull of the line that crosses
/// it there, if those are given and it is greater.
struct MeasureExcess : Excess {
  const LineSums* lines;
  const LineSums* crossing;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const LineSums line = lines[at.row];
    const double other = crossing != nullptr ? crossing[at.row].pull : 0;
    count(line.pull - line.push, larger(line.diagonal, other), totals);
  }
};

/// The sum of the shares that the pushes have in each line, and the lines that are coupled.
struct MeasurePushes {
  using Totals = TotalsOf<2>;
  const LineSums* lines;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const LineSums line = lines[at.row];
    if (line.pull + line.push == 0) return;
    totals.add(0, line.push / (line.pull + line.push));
    totals.add(1, 1);
  }
};

/// Counts the rows that differ from their columns, by their products with a vector of hashes.
struct CompareWithTranspose {
  using Totals = TotalsOf<1>;
  struct Lines {
    CsrRef<double> a;
    NamesRef names;

    SPARSA_INLINE double hashed(Cell at) const {
      double sum = 0;
      for (Index p = a.begin(at.row) + at.lane, end = a.end(at.row); p < end; p += at.lanes) {
        sum += a.values[p] * (scramble(names[a.columns[p]]) * 0x1p-31);
      }
      return at.sum(sum);
    }
  };
  Lines rows;
  Lines columns;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const double gap = ::fabs(rows.hashed(at) - columns.hashed(at));
    if (at.lane != 0) return;
    if (!(gap <= 1e-3 * rows.a.entry(at.row, static_cast<int>(at.row)))) totals.add(0, 1);
  }
};

/// The weights that make the diagonal 1 beside the `other` side's; if that is null, on both sides.
struct WeighByDiagonal {
  CsrRef<double> a;
  const double* other;
  double* to;

  SPARSA_INLINE void operator()(Index i) const {
    const double diagonal = a.entry(i, static_cast<int>(i));
    to[i] = 1 / (diagonal == 0 ? 1 : other != nullptr ? diagonal * other[i] : ::sqrt(diagonal));
  }
};

/// Gives each row's weight the sign of its diagonal.
template <class T>
struct SignWeights {
  CsrRef<T> a;
  double* left;

  SPARSA_INLINE void operator()(Index i) const {
    if (real_part(a.entry(i, static_cast<int>(i))) < 0) left[i] = -left[i];
  }
};

/// to = |from| / divisor, where a null divisor is 1
struct DivideWeights {
  const double* from;
  const double* divisor;
  double* to;

  SPARSA_INLINE void operator()(Index i) const {
    to[i] = ::fabs(from[i]) / (divisor != nullptr ? divisor[i] : 1);
  }
};

/// The diagonal of a level's comparison M-matrix: pushes are lumped into it, and it is at least
/// `share` of the pulls. Each source that is not null is set to a small fraction of it.
struct CloseDiagonal {
  const LineSums* rows;
  const LineSums* columns;
  double share;
  /// Keeps a singular matrix's coarsest diagonal above rounding error.
  double margin;
  double* diagonal;
  double* row_source;
  double* column_source;

  SPARSA_INLINE void operator()(Index i) const {
    const double lumped = rows[i].diagonal + smaller(rows[i].push, columns[i].push);
    const double closed = larger(lumped, share * smaller(rows[i].pull, columns[i].pull));
    diagonal[i] = closed * (1 + margin);
    if (row_source != nullptr) row_source[i] = 1e-4 * closed;
    if (column_source != nullptr) column_source[i] = 1e-4 * closed;
  }
};

/// A step of Jacobi on that M-matrix. It is damped in the logarithm, so that a weight may fall by
/// decades as quickly as it rises.
struct RelaxWeights {
  CsrRef<double> a;
  const double* diagonal;
  const double* source;
  const double* from;
  double* to;

  SPARSA_INLINE void operator()(Cell at) const {
    double sum = 0;
    for (Index p = a.begin(at.row) + at.lane, end = a.end(at.row); p < end; p += at.lanes) {
      const int j = a.columns[p];
      if (j != at.row && a.values[p] < 0) sum -= a.values[p] * from[j];
    }
    sum = at.sum(sum);
    if (at.lane != 0) return;
    const double target = diagonal[at.row] > 0 ? (source[at.row] + sum) / diagonal[at.row] : 0;
    const double root = ::sqrt(target);
    to[at.row] = target > 0 ? root * ::sqrt(root * ::sqrt(from[at.row])) : from[at.row];
  }
};

/// to = diag(left) (that M-matrix) diag(right)
struct WeighPulls {
  CsrRef<double> a;
  const double* diagonal;
  const double* left;
  const double* right;
  double* to;

  SPARSA_INLINE void operator()(Cell at) const {
    for (Index p = a.begin(at.row) + at.lane, end = a.end(at.row); p < end; p += at.lanes) {
      const int j = a.columns[p];
      const double value = j == at.row ? diagonal[j] : smaller(a.values[p], 0.0);
      to[p] = left[at.row] * (right[j] * value);
    }
  }
};

/// Each line's source as the coarse level sees it: with the pull of the unknowns that are in no
/// aggregate, and so keep their weights.
struct GatherSources {
  CsrRef<double> a;
  const int* aggregates;
  const double* source;
  const double* weights;
  const double* other_weights;
  double* to;

  SPARSA_INLINE void operator()(Cell at) const {
    double sum = 0;
    for (Index p = a.begin(at.row) + at.lane, end = a.end(at.row); p < end; p += at.lanes) {
      const int j = a.columns[p];
      if (aggregates[j] < 0 && a.values[p] < 0) sum -= a.values[p] * weights[j];
    }
    sum = at.sum(sum);
    if (at.lane == 0) to[at.row] = other_weights[at.row] * (source[at.row] + sum);
  }
};

struct SumOverAggregates {
  PatternRef members;
  const double* from;
  double* to;

  SPARSA_INLINE void operator()(Cell at) const {
    double sum = 0;
    for (Index p = members.begin(at.row) + at.lane, end = members.end(at.row); p < end;
         p += at.lanes) {
      sum += from[members.columns[p]];
    }
    sum = at.sum(sum);
    if (at.lane == 0) to[at.row] = sum;
  }
};

/// Multiplies each weight by its aggregate's factor, if it is in one.
struct SpreadFactors {
  PatternRef aggregate;
  const double* factors;
  double* weights;

  SPARSA_INLINE void operator()(Index i) const {
    if (aggregate.length(i) > 0) weights[i] *= factors[aggregate.columns[aggregate.begin(i)]];
  }
};

/// Multiplies the weights by factors, and finds the extremes of those on lines that pull.
struct ApplyFactors {
  enum { growth, shrinkage };
  using Totals = TotalsOf<0, 2>;
  const LineSums* lines;
  const double* factors;
  double* weights;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    weights[at.row] *= factors[at.row];
    if (lines[at.row].pull == 0) return;
    totals.raise(growth, factors[at.row]);
    totals.raise(shrinkage, 1 / factors[at.row]);
  }
};

}  // namespace sparsa::kernels
