// Starting an inner iteration on the device, so that an outer one can capture it.
#pragma once

#include "krylov/kernels/monitor.hpp"

namespace sparsa::kernels {

/// r = b;  then each column that is not zero runs until `limit`, or until |r| is at most
/// rtol |reference| or atol
template <class T>
struct StartFixedSolve {
  using Totals = TotalsOf<3>;
  MonitorRef monitor;
  Index limit;
  double rtol;
  double atol;
  const T* reference;
  const T* b;
  T* r;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const T element = b[at.index()];
    r[at.index()] = element;
    totals.add(0, squared(element));
    totals.add(1, squared(reference[at.index()]));
    totals.add(2, element == T{} ? 0 : 1);
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    const double bb = totals.value[0];
    // One whose squares underflow or overflow cannot be measured.
    const bool runs = bb != 0 && is_finite(bb);
    atomic_add(monitor.running, int{runs} - int{monitor.active(column)});
    ColumnProgress& progress = monitor.columns[column];
    progress.stop = runs ? Stop::running : totals.value[2] > 0 ? Stop::breakdown : Stop::idle;
    progress.iterations = 0;
    progress.limit = limit;
    progress.patience = 0;
    progress.target =
        larger(rtol * rtol * (totals.value[1] > 0 ? totals.value[1] : bb), atol * atol);
    progress.ceiling = 1e40 * bb;
  }
};

/// x = the answer, or NaN in a column that stopped short of its target
template <class T>
struct SpoilUnfinished {
  MonitorRef monitor;
  const T* answer;
  T spoilt;
  T* x;

  SPARSA_INLINE void operator()(Cell at) const {
    const Stop stop = monitor.columns[at.column].stop;
    x[at.index()] = stop == Stop::target || stop == Stop::idle ? answer[at.index()] : spoilt;
  }
};

}  // namespace sparsa::kernels
