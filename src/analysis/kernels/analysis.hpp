// Kernels that find out what kind of square matrix a solver was given.
#pragma once

#include <cstring>

#include "device/kernels/hash.hpp"
#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

/// A Dirichlet row stores only zeros beside its diagonal; an empty row, nothing but zeros.
enum class RowKind : std::uint8_t { coupled, dirichlet, empty };

/// A positive hash of a position, whose sum identifies a set of positions. It is a small integer,
/// so the sum is exact in any order.
SPARSA_INLINE double token_of(Index position) {
  return 1 + static_cast<int>(mix_bits(position + 1) >> 44);
}

/// A hash of an entry, which that of its conjugate mirror image cancels. So modulo 2^32 the sum is
/// 0 for a Hermitian matrix, and for one in 2^32 of the others.
template <class T>
SPARSA_INLINE std::uint32_t mirror_term(int row, int column, T value) {
  if (value == T{} || (row == column && imag_part(value) == 0)) return 0;
  const auto bits_of = [](double part) {
    const double without_negative_zero = part + 0.0;
    std::uint64_t bits = 0;
    memcpy(&bits, &without_negative_zero, sizeof(bits));
    return bits;
  };
  const bool upper = row <= column;
  const auto place =
      static_cast<std::uint64_t>(Index{smaller(row, column)} << 32 | larger(row, column));
  std::uint64_t hash = mix_bits(place * 0xd6e8feb86659fd93 + bits_of(real_part(value)));
  if constexpr (complex_type<T>) hash = mix_bits(hash + bits_of(upper ? value.im : -value.im));
  const auto term = static_cast<std::uint32_t>(hash >> 32);
  return upper ? term : 0 - term;
}

/// A row sums to zero, but for rounding, if its sum is within this share of its norm.
SPARSA_INLINE double zero_sum_tolerance(bool single) { return single ? 0x1p-21 : 0x1p-47; }

/// The one pass over the entries. Stores each row's diagonal, kind and 1 / norm. A row is open if
/// it does not sum to zero, and a closed head if it does and has nothing left of its diagonal.
template <class T>
struct ScanRows {
  static constexpr int one_column_lanes = 1;
  enum {
    mirror_sum,
    stored_zeros,
    opposed,
    imbalance,
    outweighed,
    not_finite,
    dominance,
    coupling,
    closed_head
  };
  using Totals = TotalsOf<5, 4>;
  /// Scalar diffusion stays under this coupling at any anisotropy. Curl, divergence and strain
  /// operators exceed it.
  static constexpr double scalar_coupling = 1.75;
  CsrRef<T> a;
  T* diagonal;
  double* weights;
  RowKind* kinds;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index begin = a.begin(at.row) + at.lane;
    const Index end = a.end(at.row);
    const auto row = static_cast<int>(at.row);
    double beside = 0;
    double squares = 0;
    std::uint32_t mirrors = 0;
    T centre{};
    Wide<T> sum{};
    int left = 0;
    SPARSA_UNROLL_BY(2)
    for (Index p = begin; p < end; p += at.lanes) {
      const T value = a.values[p];
      const int column = a.columns[p];
      if (!is_finite(value)) totals.flag(not_finite, p);
      if (column == row) {
        centre = value;
      } else if (value == T{}) {
        totals.add(stored_zeros, token_of(p));
      } else {
        beside += magnitude(value);
        left |= column < row ? 1 : 0;
      }
      sum += widen(value);
      squares += squared(value);
      mirrors += mirror_term(row, column, value);
    }
    // As a signed number, so that the total stays small enough to be exact.
    totals.add(mirror_sum, static_cast<std::int32_t>(mirrors));
    beside = at.sum(beside);
    squares = at.sum(squares);
    centre = at.sum(centre);
    sum = at.sum(sum);
    left = at.sum(left);

    double scale = 1;
    if (!(squares > 1e-280 && squares < 1e280)) {
      scale = unit_scale(smaller(larger(beside, largest_part(centre)), 1e308));
      squares = 0;
      for (Index p = begin; p < end; p += at.lanes) squares += squared(scale * widen(a.values[p]));
      squares = at.sum(squares);
    }
    if (at.lane != 0) return;

    const double weight = squares > 0 ? scale / ::sqrt(squares) : 0;
    diagonal[row] = centre;
    weights[row] = weight;
    kinds[row] = beside > 0 ? RowKind::coupled : weight > 0 ? RowKind::dirichlet : RowKind::empty;
    if (!(centre == T{})) totals.raise(dominance, larger(1 - beside / magnitude(centre), 0.0));
    if (beside > 0) totals.raise(coupling, beside / magnitude(centre));
    const bool closed = weight * largest_part(sum) <= zero_sum_tolerance(sizeof(Real<T>) == 4);
    if (!closed && (real_part(sum) < 0) != (real_part(centre) < 0)) totals.add(opposed, 1);
    const double unbalanced = smaller(1.0, 100 * weight * largest_part(sum));
    if (!closed) totals.add(imbalance, unbalanced);
    if (beside > scalar_coupling * magnitude(centre))
      totals.add(outweighed, unbalanced < 1 ? 1 : HUGE_VAL);
    totals.raise(closed_head, closed && left == 0 ? 1 : 0);
  }
};

/// Flags the first row of each kind, and finds the extremes of the coupled rows' weights.
template <class T>
struct ClassifyRows {
  enum {
    lone_rows,
    dirichlet,
    empty,
    zero_diagonal,
    positive_diagonal,
    negative_diagonal,
    largest_weight,
    largest_norm
  };
  using Totals = TotalsOf<1, 7>;
  const T* diagonal;
  const double* weights;
  const RowKind* kinds;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const T centre = diagonal[at.row];
    if (kinds[at.row] == RowKind::coupled) {
      totals.raise(largest_weight, weights[at.row]);
      totals.raise(largest_norm, 1 / weights[at.row]);
    }
    if (kinds[at.row] == RowKind::dirichlet) {
      totals.add(lone_rows, token_of(at.row));
      totals.flag(dirichlet, at.row);
    } else if (kinds[at.row] == RowKind::empty) {
      totals.add(lone_rows, -token_of(at.row));
      totals.flag(empty, at.row);
    } else if (centre == T{}) {
      totals.flag(zero_diagonal, at.row);
    } else {
      // An imaginary number has neither sign, and counts as both.
      if (real_part(centre) >= 0) totals.flag(positive_diagonal, at.row);
      if (real_part(centre) <= 0) totals.flag(negative_diagonal, at.row);
    }
  }
};

/// The extremes of the weights of the rows that are not nearly all diagonal, as penalty rows are.
template <class T>
struct MeasureContrast {
  using Totals = TotalsOf<0, 2>;
  const T* diagonal;
  const double* weights;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const double weight = weights[at.row];
    if (weight == 0 || magnitude(diagonal[at.row]) * weight > 0.999) return;
    totals.raise(0, weight);
    totals.raise(1, 1 / weight);
  }
};

/// The sum of `mirror_term` without the rows and columns of Dirichlet rows.
template <class T>
struct SumMirrors {
  using Totals = TotalsOf<1>;
  CsrRef<T> a;
  const RowKind* kinds;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    std::uint32_t mirrors = 0;
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      const int column = a.columns[p];
      const std::uint32_t term = mirror_term(static_cast<int>(at.row), column, a.values[p]);
      mirrors += kinds[column] == RowKind::dirichlet ? 0 : term;
    }
    totals.add(0, static_cast<std::int32_t>(mirrors));
  }
};

/// What an entry is compared with: the conjugate of its mirror image, or that image itself, which
/// in a Hermitian matrix is `known` without a search.
enum class Mirror : int { conjugated, plain, known };

/// Flags the first entry that differs from that, by over `tolerance` times
/// the size of the entry or of the two diagonal entries that it joins. Dirichlet rows and their
/// columns are passed over.
template <class T>
struct FindAsymmetry {
  using Totals = TotalsOf<0, 1>;
  CsrRef<T> a;
  const T* diagonal;
  const RowKind* kinds;
  Index first_row;
  double tolerance;
  Mirror against = Mirror::conjugated;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index row = first_row + at.row;
    if (kinds[row] == RowKind::dirichlet) return;
    for (Index p = a.begin(row) + at.lane; p < a.end(row); p += at.lanes) {
      const int column = a.columns[p];
      const T value = a.values[p];
      const T image = against == Mirror::known ? value : a.entry(column, static_cast<int>(row));
      const T mirror = against == Mirror::plain ? image : conjugate(image);
      if (value == mirror || kinds[column] == RowKind::dirichlet) continue;
      const double coupling =
          ::sqrt(largest_part(diagonal[row])) * ::sqrt(largest_part(diagonal[column]));
      const double size = larger(coupling, largest_part(value));
      if (largest_part(widen(value) - widen(mirror)) > tolerance * size) totals.flag(0, p);
    }
  }
};

/// The largest factors by which the diagonal of a coupled row has grown and shrunk.
template <class T>
struct MeasureDrift {
  enum { growth, shrinkage };
  using Totals = TotalsOf<0, 2>;
  const T* now;
  const T* before;
  const RowKind* kinds;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    if (kinds[at.row] != RowKind::coupled) return;
    const double ratio = largest_part(now[at.row]) / largest_part(before[at.row]);
    totals.raise(growth, ratio);
    totals.raise(shrinkage, 1 / ratio);
  }
};

/// Flags the first element that is not finite.
struct FindNotFinite {
  using Totals = TotalsOf<0, 1>;
  const double* values;
  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    if (!is_finite(values[at.row])) totals.flag(0, at.row);
  }
};

/// The zero of an empty row stays zero.
template <class T>
struct Reciprocals {
  const T* from;
  T* to;
  SPARSA_INLINE void operator()(Index i) const {
    to[i] = from[i] == T{} ? T{} : reciprocal(from[i]);
  }
};

}  // namespace sparsa::kernels
