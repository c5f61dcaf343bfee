// Kernels that look at a matrix before it is factored, and at its factors afterwards.
#pragma once

#include "device/kernels/compensated.hpp"
#include "device/kernels/hash.hpp"
#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

template <class W>
struct SurveyRows {
  enum {
    unmirrored,
    unseen,
    not_finite,
    not_hermitian,
    not_symmetric,
    empty,
    positive,
    negative,
    small_diagonal
  };
  using Totals = TotalsOf<2, 7>;
  CsrRef<W> a;
  /// Without this, entries below the diagonal are seen only as mirror images; `unseen` counts the
  /// rest.
  bool both_triangles;

  SPARSA_INLINE bool agree(int row, int column, W value, W mirrored) const {
    constexpr double rounding = 0x1p-49;
    const double gap = largest_part(value - mirrored);
    return gap <= rounding * largest_part(value) ||
           gap <= rounding * ::sqrt(largest_part(a.entry(row, row))) *
                      ::sqrt(largest_part(a.entry(column, column)));
  }

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const int row = static_cast<int>(at.row);
    double largest = 0;
    for (Index k = a.begin(row) + at.lane; k < a.end(row); k += at.lanes) {
      const W value = a.values[k];
      const int column = a.columns[k];
      largest = larger(largest, largest_part(value));
      if (!is_finite(value)) totals.flag(not_finite, k);
      if (column < row && !both_triangles) {
        totals.add(unseen, 1);
        continue;
      }
      const Index across = column == row ? k : a.find(column, row);
      const W mirrored = across < 0 ? W{} : a.values[across];
      if (across < 0) totals.add(unmirrored, 1);
      if (across >= 0 && column > row && !both_triangles) totals.add(unseen, -1);
      if (totals.value[not_hermitian] == 0 && !agree(row, column, value, conjugate(mirrored))) {
        totals.raise(not_hermitian, 1);
      }
      if (totals.value[not_symmetric] == 0 && !agree(row, column, value, mirrored)) {
        totals.raise(not_symmetric, 1);
      }
    }
    largest = at.max(largest);
    const W diagonal = a.entry(row, row);
    if (largest == 0) totals.flag(empty, row);
    // A zero counts as both.
    if (largest > 0 && real_part(diagonal) >= 0) totals.flag(positive, row);
    if (largest > 0 && real_part(diagonal) <= 0) totals.flag(negative, row);
    if (largest > 100 * largest_part(diagonal)) totals.flag(small_diagonal, row);
  }
};

/// b = A u if it is to be consistent, and otherwise u times the size of each row, for a u that
/// looks random.
template <class W>
struct FillProbe {
  CsrRef<W> a;
  W* b;
  bool consistent;

  SPARSA_INLINE static double noise(Index i) { return scramble(i) * 0x1p-30 - 1; }

  SPARSA_INLINE void operator()(Cell at) const {
    W total{};
    for (Index k = a.begin(at.row) + at.lane; k < a.end(at.row); k += at.lanes) {
      total += consistent ? noise(a.columns[k]) * a.values[k]
                          : convert<W>(noise(at.row) * largest_part(a.values[k]));
    }
    total = at.sum(total);
    if (at.lane == 0) b[at.row] = total;
  }
};

/// One row's element of A x and of |A| |x|, and the sum of its magnitudes.
template <class W>
struct RowSums {
  W product{};
  double magnitudes = 0;
  double size = 0;

  SPARSA_INLINE RowSums(const CsrRef<W>& a, const W* x, Cell at) {
    for (Index k = a.begin(at.row) + at.lane; k < a.end(at.row); k += at.lanes) {
      const W term = a.values[k] * x[a.columns[k]];
      product += term;
      magnitudes += largest_part(term);
      size += largest_part(a.values[k]);
    }
    product = at.sum(product);
    magnitudes = at.sum(magnitudes);
    size = at.sum(size);
  }
};

/// |x|^2, |y|' |A| |x|, |y|' |b - A x|, the largest |x_i|, and the largest |b - A x|_i over the
/// size of row i.
template <class W>
struct MeasureProbe {
  enum { squares, terms, doubt, largest, residual };
  using Totals = TotalsOf<3, 2>;
  CsrRef<W> a;
  const W* b;
  const W* x;
  const W* y;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const RowSums<W> sums(a, x, at);
    if (at.lane != 0) return;
    totals.add(terms, largest_part(y[at.row]) * sums.magnitudes);
    const double error = largest_part(b[at.row] - sums.product);
    totals.add(doubt, largest_part(y[at.row]) * error);
    totals.add(squares, squared(x[at.row]));
    totals.raise(largest, largest_part(x[at.row]));
    if (sums.size > 0) totals.raise(residual, error / sums.size);
  }
};

/// Counts the rows that do not annihilate x, once its elements under `floor` are taken as zero.
template <class W>
struct CountUncancelledRows {
  using Totals = TotalsOf<1>;
  CsrRef<W> a;
  const W* x;
  double floor;
  /// What entries that are themselves rounding errors may leave.
  double noise;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    W sum{};
    double terms = 0;
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      const W element = x[a.columns[p]];
      if (largest_part(element) < floor) continue;
      sum += a.values[p] * element;
      terms += largest_part(a.values[p]) * largest_part(element);
    }
    sum = at.sum(sum);
    terms = at.sum(terms);
    if (at.lane == 0 && !(largest_part(sum) <= 0x1p-30 * terms + noise)) totals.add(0, 1);
  }
};

/// r = b - A x, with compensated sums, by one lane for each row. `residual` and `largest_b` divide
/// each row by its size in A, and `componentwise` by its element of |A| |x| + |b|.
template <class W>
struct FindResidual {
  enum { bad_b, overflow, componentwise, residual, largest_b, largest_x };
  using Totals = TotalsOf<0, 6>;
  CsrRef<W> a;
  const W* b;
  const W* x;
  W* r;
  /// r is zero in rows whose componentwise error is under this.
  double mask = 0;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const W given = b[at.row];
    CompensatedResidual<W> sum(given);
    double terms = largest_part(given);
    double size = 0;
    for (Index k = a.begin(at.row); k < a.end(at.row); ++k) {
      const W element = x[a.columns[k]];
      sum.subtract(a.values[k], element);
      terms += largest_part(a.values[k]) * largest_part(element);
      size += largest_part(a.values[k]);
    }
    const W left = sum.value();
    if (!is_finite(given)) totals.flag(bad_b, at.row);
    if (!is_finite(left) || !is_finite(x[at.row])) totals.raise(overflow, 1);
    const double error = largest_part(left);
    r[at.row] = error < mask * terms ? W{} : left;
    if (size == 0) size = 1;
    if (error > 0) totals.raise(componentwise, error / terms);
    totals.raise(residual, error / size);
    totals.raise(largest_b, largest_part(given) / size);
    totals.raise(largest_x, largest_part(x[at.row]));
  }
};

/// x += z, and z's largest element
template <class W>
struct AddStep {
  using Totals = TotalsOf<0, 1>;
  const W* z;
  W* x;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    x[at.row] += z[at.row];
    totals.raise(0, largest_part(z[at.row]));
  }
};

}  // namespace sparsa::kernels
