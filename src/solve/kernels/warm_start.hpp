// Kernels on a table of earlier answers. Row i holds element i of the latest answer, and then of
// its backward differences. Those span the latest answers, and unlike them are far from parallel.
#pragma once

#include <cstring>

#include "analysis/kernels/analysis.hpp"
#include "device/kernels/hash.hpp"

namespace sparsa::kernels {

/// In smooth sequences, 12 saved at most an iteration more, and 4 up to three fewer.
inline constexpr int kept_answers = 8;

/// A checksum of the residuals and of the matrix's row norms, by which a system is recognised.
struct HashSystem {
  using Totals = TotalsOf<1>;
  const double* weights;
  /// So many real numbers in each row.
  const double* r;
  int width;

  SPARSA_INLINE static std::uint64_t mixed(std::uint64_t hash, double value) {
    std::uint64_t bits = 0;
    ::memcpy(&bits, &value, sizeof bits);
    return mix_bits(hash + bits);
  }

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    std::uint64_t hash = mixed(mix_bits(at.row + 1), weights[at.row]);
    for (int c = 0; c < width; ++c) hash = mixed(hash, r[at.row * width + c]);
    totals.add(0, static_cast<unsigned>(hash >> 32));
  }
};

/// Adds an answer to a table that holds `held`, and sums |scale x|^2 times the rows' norms.
template <class T>
struct RecordAnswer {
  using Totals = TotalsOf<1>;
  const RowKind* kinds;
  const double* weights;
  const T* x;
  int stride;
  double scale;
  int held;
  T* table;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    // Every start solves the Dirichlet rows, so a combination must leave them alone.
    T difference = kinds[at.row] == RowKind::dirichlet ? T{} : x[at.row * stride];
    if (weights[at.row] > 0) totals.add(0, squared(scale * widen(difference)) / weights[at.row]);
    T* const row = table + at.row * kept_answers;
    T next[kept_answers];
    SPARSA_UNROLL
    for (int j = 0; j < kept_answers; ++j) {
      next[j] = difference;
      difference = j < held ? difference - row[j] : T{};
    }
    SPARSA_UNROLL
    for (int j = 0; j < kept_answers; ++j) row[j] = next[j];
  }
};

/// The Galerkin equations of a table D. Each column j of D gets the sums scale D^H A d_j, and then
/// d_j^H r. A cell takes `Span` columns of D. For complex numbers the sweep is twice as wide, and
/// its second half finds the imaginary parts.
template <class T, int Span>
struct ProjectOnAnswers {
  static constexpr int sums = kept_answers + 1;
  static constexpr int cells = kept_answers / Span;
  using Totals = TotalsOf<Span * sums>;
  CsrRef<T> a;
  const T* table;
  const Wide<T>* r;
  int stride;
  double scale;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const int first = at.column % cells * Span;
    Wide<T> products[Span] = {};
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      const Wide<T> value = widen(a.values[p]);
      const T* const other = table + Index{a.columns[p]} * kept_answers + first;
      SPARSA_SIMD
      for (int j = 0; j < Span; ++j) products[j] += value * widen(other[j]);
    }
    SPARSA_UNROLL
    for (int j = 0; j < Span; ++j) products[j] = scale * at.sum(products[j]);
    if (at.lane != 0) return;

    const bool imaginary = complex_type<T> && at.column >= cells;
    const auto part = [imaginary](Wide<T> z) { return imaginary ? imag_part(z) : real_part(z); };
    const T* const row = table + at.row * kept_answers;
    Wide<T> own[kept_answers];
    SPARSA_UNROLL
    for (int i = 0; i < kept_answers; ++i) own[i] = conjugate(widen(row[i]));
    const Wide<T> residual = r[at.row * stride];
    SPARSA_UNROLL
    for (int j = 0; j < Span; ++j) {
      SPARSA_SIMD
      for (int i = 0; i < kept_answers; ++i) totals.add(j * sums + i, part(own[i] * products[j]));
      totals.add(j * sums + kept_answers, part(conjugate(widen(row[first + j])) * residual));
    }
  }
};

/// guess = x + table weights
template <class T>
struct CombineAnswers {
  const T* table;
  const T* x;
  T* guess;
  int stride;
  Wide<T> weights[kept_answers];

  SPARSA_INLINE void operator()(Index i) const {
    Wide<T> sum = widen(x[i * stride]);
    SPARSA_UNROLL
    for (int j = 0; j < kept_answers; ++j) sum += weights[j] * widen(table[i * kept_answers + j]);
    guess[i * stride] = convert<T>(sum);
  }
};

}  // namespace sparsa::kernels
