// The state of an iteration that every Krylov method keeps on the device, for each column.
#pragma once

#include "device/kernels/kernel.hpp"

namespace sparsa::kernels {

template <class T>
inline constexpr double epsilon = sizeof(Real<T>) == sizeof(float) ? 0x1p-23 : 0x1p-52;

enum class Stop : int {
  running,
  target,
  maxiter,
  indefinite,
  breakdown,
  diverged,
  stalled,
  cancelled,
  idle
};

struct ColumnProgress {
  /// The host collects the history at least this often.
  static constexpr int history_length = 64;
  Stop stop;
  Index iterations;
  Index limit;
  /// Bounds on the squared norm of the residual.
  double target;
  double ceiling;
  /// It has stalled if `patience` iterations, unless that is 0, do not halve the residual. `mark`
  /// is the squared norm to halve, and `marked` the iteration that left it.
  Index patience;
  Index marked;
  double mark;
  double history[history_length];
};

struct MonitorRef {
  int* running;
  ColumnProgress* columns;

  SPARSA_INLINE bool active(int column) const { return columns[column].stop == Stop::running; }

  SPARSA_INLINE void halt(int column, Stop why) const {
    columns[column].stop = why;
    atomic_add(running, -1);
  }

  /// Counts an iteration that left a residual of squared norm `rr`.
  SPARSA_INLINE void record(int column, double rr) const {
    ColumnProgress& progress = columns[column];
    const Index done = progress.iterations + 1;
    const bool reached = rr <= progress.target;
    const bool bounded = rr <= progress.ceiling;
    const bool spent = done >= progress.limit;
    progress.iterations = done;
    progress.history[(done - 1) % ColumnProgress::history_length] = rr;
    if (rr < progress.mark / 4) {
      progress.mark = rr;
      progress.marked = done;
    }
    if (reached || !bounded || spent) {
      halt(column, reached ? Stop::target : bounded ? Stop::maxiter : Stop::diverged);
    } else if (progress.patience > 0 && done - progress.marked >= progress.patience) {
      halt(column, Stop::stalled);
    }
  }

  /// The same for an iteration after which the method cannot go on.
  SPARSA_INLINE void record_breakdown(int column, double rr) const {
    record(column, rr);
    if (active(column)) halt(column, Stop::breakdown);
  }
};

}  // namespace sparsa::kernels
