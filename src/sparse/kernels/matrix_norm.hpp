// Norms of a sparse matrix.
#pragma once

#include "device/kernels/kernel.hpp"

namespace sparsa::kernels {

template <class T>
struct LargestEntry {
  enum { nans, largest };
  using Totals = TotalsOf<1, 1>;
  const T* values;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const T value = values[at.row];
    // NaN needs its own test: a maximum ignores it, and |inf + NaN i| is infinite.
    const T same = value;
    if (!(value == same)) totals.add(nans, 1);
    totals.raise(largest, magnitude(value));
  }
};

template <class T>
struct SumSquaredEntries {
  using Totals = TotalsOf<1>;
  const T* values;
  double scale;
  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    totals.add(0, squared(scale * widen(values[at.row])));
  }
};

/// The magnitudes of the entries, line by line. A line is a row or a column.
template <class T>
struct LineMagnitudes {
  /// A long line takes the sums of whole runs of this many entries, which are found beforehand.
  static constexpr Index run = 1024;
  const T* values;
  /// Null for the stored order.
  const Index* order;

  /// One lane's share of the sum over [begin, end).
  SPARSA_INLINE double sum(Index begin, Index end, Cell at) const {
    double total = 0;
    for (Index k = begin + at.lane; k < end; k += at.lanes) {
      total += magnitude(values[order != nullptr ? order[k] : k]);
    }
    return total;
  }
};

template <class T>
struct SumMagnitudeRuns {
  LineMagnitudes<T> magnitudes;
  double* run_sums;
  SPARSA_INLINE void operator()(Cell at) const {
    constexpr Index run = LineMagnitudes<T>::run;
    const double total = at.sum(magnitudes.sum(at.row * run, (at.row + 1) * run, at));
    if (at.lane == 0) run_sums[at.row] = total;
  }
};

template <class T>
struct LargestLineSum {
  using Totals = TotalsOf<0, 1>;
  LineMagnitudes<T> magnitudes;
  const Index* offsets;
  /// Null if no line is long.
  const double* run_sums;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    constexpr Index run = LineMagnitudes<T>::run;
    Index begin = offsets[at.row];
    const Index end = offsets[at.row + 1];
    double total = 0;
    if (run_sums != nullptr && end - begin >= run) {
      const Index first_run = (begin + run - 1) / run;
      total = magnitudes.sum(begin, first_run * run, at);
      for (Index k = first_run + at.lane; k < end / run; k += at.lanes) total += run_sums[k];
      begin = end / run * run;
    }
    totals.raise(0, at.sum(total + magnitudes.sum(begin, end, at)));
  }
};

}  // namespace sparsa::kernels
