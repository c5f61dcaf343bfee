// Starting an inner iteration on the device, so that an outer one can capture it.
#pragma once

#include "krylov/kernels/monitor.hpp"

namespace sparsa::kernels {

/// For each column, the power of two that brings b near 1, so that its squares stay in range.
template <class T>
struct FindSolveGain {
  using Totals = TotalsOf<0, 1>;
  const T* b;
  double* gains;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    totals.raise(0, largest_part(widen(b[at.index()])));
  }
  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    gains[column] = unit_scale(totals.value[0]);
  }
};

/// r = gain b;  then each column that is not zero runs until `limit`, or until the residual is at
/// most rtol |reference| or atol
template <class T>
struct StartFixedSolve {
  using Totals = TotalsOf<2>;
  MonitorRef monitor;
  Index limit;
  double rtol;
  double atol;
  const double* gains;
  const T* reference;
  const T* b;
  T* r;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const T element = convert<T>(gains[at.column] * widen(b[at.index()]));
    r[at.index()] = element;
    totals.add(0, squared(element));
    totals.add(1, squared(gains[at.column] * widen(reference[at.index()])));
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    const double bb = totals.value[0];
    const bool runs = bb != 0 && is_finite(bb);
    const double least = gains[column] * atol;
    atomic_add(monitor.running, int{runs} - int{monitor.active(column)});
    ColumnProgress& progress = monitor.columns[column];
    progress.stop = runs ? Stop::running : bb == 0 ? Stop::idle : Stop::diverged;
    progress.iterations = 0;
    progress.limit = limit;
    progress.patience = 0;
    progress.target =
        larger(rtol * rtol * (totals.value[1] > 0 ? totals.value[1] : bb), least * least);
    progress.ceiling = 1e40 * bb;
  }
};

/// x = answer / gain; or NaN in a column that diverged or, if `strict`, stopped short of its target
template <class T>
struct FinishFixedSolve {
  MonitorRef monitor;
  bool strict;
  const double* gains;
  const T* answer;
  T spoilt;
  T* x;

  SPARSA_INLINE void operator()(Cell at) const {
    const Stop stop = monitor.columns[at.column].stop;
    const bool sound = strict ? stop == Stop::target || stop == Stop::idle : stop != Stop::diverged;
    x[at.index()] = sound ? convert<T>(1 / gains[at.column] * widen(answer[at.index()])) : spoilt;
  }
};

}  // namespace sparsa::kernels
