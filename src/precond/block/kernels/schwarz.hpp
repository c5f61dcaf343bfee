// Kernels on overlapping subdomains, which are the diagonal blocks of one stacked matrix.
#pragma once

#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

/// Copies the listed rows of a block. Row -1 is zeros.
template <class T, class Number>
struct PickOrZero {
  const Number* rows;
  const T* from;
  T* to;

  SPARSA_INLINE void operator()(Cell at) const {
    const Index row = rows[at.row];
    to[at.index()] = row < 0 ? T{} : from[row * at.columns + at.column];
  }
};

/// Each row is the sum of its copies.
template <class T>
struct SumCopies {
  PatternRef copies;
  const T* from;
  T* to;

  SPARSA_INLINE void operator()(Cell at) const {
    T sum{};
    for (Index p = copies.begin(at.row); p < copies.end(at.row); ++p) {
      sum += from[Index{copies.columns[p]} * at.columns + at.column];
    }
    to[at.index()] = sum;
  }
};

/// Adds a block to the listed rows, which are distinct.
template <class T>
struct AddToRows {
  const int* rows;
  const T* from;
  T* to;

  SPARSA_INLINE void operator()(Cell at) const {
    to[Index{rows[at.row]} * at.columns + at.column] += from[at.index()];
  }
};

template <class T>
struct SumImaginaryParts {
  using Totals = TotalsOf<1>;
  const T* values;
  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    totals.add(0, imag_part(values[at.row]));
  }
};

/// An entry a_ij that leads out of a subdomain: its place, and those of a_ji and a_jj or -1.
struct LostEntry {
  Index place;
  Index mirror;
  Index pivot;
};

/// A row that has lost some: its diagonal's place in the stack, the range of its lost entries, and
/// that of all its entries.
struct CutRow {
  Index diagonal;
  Index first_lost;
  Index end_lost;
  Index begin;
  Index end;
};

/// Puts on the diagonal of each cut row what stands for the rest of the domain.
///
/// A constraint that loses its unknowns would make the subdomain singular, so it gets the Schur
/// complement of their diagonal. A wave would be reflected, and might resonate, so it gets the
/// condition that lets it leave.
template <class T>
struct CloseCutRows {
  /// A diagonal under this share of that complement is a constraint's.
  static constexpr double slight = 1e-2;
  /// The squared phase across a cell, at five points to a wavelength.
  static constexpr double coarsest_wave = 1.6;
  const CutRow* rows;
  const LostEntry* lost;
  const T* values;
  /// For waves, the sign of the imaginary parts that absorb them; otherwise 0.
  double absorption;
  T* stacked;

  SPARSA_INLINE void operator()(Index i) const {
    const CutRow row = rows[i];
    const Wide<T> centre = widen(stacked[row.diagonal]);
    Wide<T> complement{};
    double orphaned = 0;
    double outward = 0;
    for (Index k = row.first_lost; k < row.end_lost; ++k) {
      const Wide<T> value = widen(values[lost[k].place]);
      const Wide<T> term = value * reciprocal(at(lost[k].pivot)) * at(lost[k].mirror);
      if (is_finite(term)) {
        complement += term;
      } else {
        orphaned += magnitude(value);
      }
      outward += real_part(value);
    }
    Wide<T> change{};
    if (magnitude(centre) < slight * magnitude(complement)) {
      change = -complement;
    } else if (centre == Wide<T>{}) {
      change = convert<Wide<T>>(-orphaned);
    } else if (absorption != 0 && outward * real_part(centre) < 0) {
      change = impedance(row, outward);
    }
    const T closed = convert<T>(centre + change);
    if (is_finite(closed)) stacked[row.diagonal] = closed;
  }

 private:
  SPARSA_INLINE Wide<T> at(Index place) const {
    return place < 0 ? Wide<T>{} : widen(values[place]);
  }

  /// The unknowns outside are taken as this one's, a cell later and a little damped. A row of the
  /// Helmholtz equation sums to (k h)^2 times its coupling across the cut.
  SPARSA_INLINE Wide<T> impedance(const CutRow& row, double outward) const {
    double sum = 0;
    for (Index p = row.begin; p < row.end; ++p) sum += real_part(values[p]);
    const double square = sum / outward;
    if (!(square > 0 && square < coarsest_wave)) return {};
    const double phase = ::sqrt(square);
    const Complex<double> change{outward * (1 - square / 2),
                                 absorption * ::fabs(outward) * phase * (1 - square / 6)};
    return convert<Wide<T>>(0.95 * change);
  }
};

}  // namespace sparsa::kernels
