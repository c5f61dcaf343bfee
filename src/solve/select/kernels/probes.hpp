// Kernels for the questions that "auto" asks only of a matrix that may be hard.
#pragma once

#include "analysis/kernels/analysis.hpp"

namespace sparsa::kernels {

/// One step of a breadth-first search, from the rows at `queue[first]` onwards. It counts the rows
/// that it reaches, and those that have such a neighbour. Only the queue's order may vary.
struct GrowBall {
  enum { reached, surface };
  using Totals = TotalsOf<2>;
  PatternRef a;
  /// Longer rows lead nowhere.
  Index longest;
  /// The step that reached each row, or 0.
  int* steps;
  int* queue;
  int* queued;
  Index first;
  int step;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const int row = queue[first + at.row];
    const Index end = a.length(row) > longest ? 0 : a.end(row);
    int open = 0;
    for (Index p = a.begin(row) + at.lane; p < end; p += at.lanes) {
      const int column = a.columns[p];
      const int earlier = atomic_cas(steps + column, 0, step);
      open |= earlier == 0 || earlier == step ? 1 : 0;
      if (earlier != 0) continue;
      queue[atomic_add(queued, 1)] = column;
      totals.add(reached, 1);
    }
    open = at.sum(open);
    if (at.lane == 0 && open > 0) totals.add(surface, 1);
  }
};

/// Starts that search, as step 1.
struct SeedBall {
  int* steps;
  int* queue;
  int* queued;
  int seed;

  SPARSA_INLINE void operator()(Index /*only*/) const {
    steps[seed] = 1;
    queue[0] = seed;
    *queued = 1;
  }
};

/// Counts the rows whose coupling exceeds that of scalar diffusion, once the diagonal is scaled to
/// ones. `diagonal` covers the ghosts.
template <class T>
struct CountOutweighed {
  using Totals = TotalsOf<1>;
  CsrRef<T> a;
  const T* diagonal;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    double beside = 0;
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      const int column = a.columns[p];
      const double centre = magnitude(diagonal[column]);
      if (column != at.row && centre > 0) beside += magnitude(a.values[p]) / ::sqrt(centre);
    }
    beside = at.sum(beside);
    const double centre = magnitude(diagonal[at.row]);
    if (at.lane == 0 && beside > ScanRows<T>::scalar_coupling * ::sqrt(centre)) totals.add(0, 1);
  }
};

}  // namespace sparsa::kernels
