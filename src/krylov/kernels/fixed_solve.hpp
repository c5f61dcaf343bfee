// Starting an inner iteration on the device, so that an outer one can capture it.
#pragma once

#include "krylov/kernels/monitor.hpp"

namespace sparsa::kernels {

/// r = b;  then each column that is not zero runs until `limit`, or until |r| <= rtol |b|
template <class T>
struct StartFixedSolve {
  using Totals = TotalsOf<1>;
  MonitorRef monitor;
  Index limit;
  double rtol;
  const T* b;
  T* r;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const T element = b[at.index()];
    r[at.index()] = element;
    totals.add(0, squared(element));
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    const double bb = totals.value[0];
    const bool runs = bb != 0;
    atomic_add(monitor.running, int{runs} - int{monitor.active(column)});
    ColumnProgress& progress = monitor.columns[column];
    progress.stop = runs ? Stop::running : Stop::idle;
    progress.iterations = 0;
    progress.limit = limit;
    progress.target = rtol * rtol * bb;
    progress.ceiling = 1e40 * bb;
  }
};

}  // namespace sparsa::kernels
