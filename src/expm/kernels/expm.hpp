// The terms of a series for exp(t A) b, and what bounds the spectrum of A.
#pragma once

#include "precond/amg/kernels/cycle.hpp"
#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

/// The squared norms of a term, and of the sum up to it.
struct TermSize {
  double term;
  double sum;
};

/// next = factor (A term - shift term), less the old next if it `recurs`;
/// sum = carried sum + weight next
template <class T>
struct SeriesStep {
  using Input = T;
  using Sum = T;
  using Totals = TotalsOf<2>;
  Wide<T> shift;
  Wide<T> factor;
  Wide<T> carried;
  Wide<T> weight;
  bool recurs;
  const T* term;
  T* next;
  T* sum;
  TermSize* sizes;

  SPARSA_INLINE void take(Cell at, T product, Totals& totals) const {
    const Index i = at.index();
    Wide<T> value = factor * (widen(product) - shift * widen(term[i]));
    if (recurs) value -= widen(next[i]);
    const Wide<T> total = carried * widen(sum[i]) + weight * value;
    totals.add(0, squared(value));
    totals.add(1, squared(total));
    next[i] = convert<T>(value);
    sum[i] = convert<T>(total);
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    sizes[column] = {totals.value[0], totals.value[1]};
  }
};

/// Gershgorin's discs, and the trace, of A times `scale`. That keeps the discs within 2 of zero, so
/// with 2 added, the maxima of their ends are of numbers that are not negative.
template <class T>
struct MeasureDiscs {
  enum { trace_re, trace_im, right, left };
  using Totals = TotalsOf<2, 2>;
  CsrRef<T> a;
  double scale;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    Wide<T> centre{};
    double radius = 0;
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      const Wide<T> value = scale * widen(a.values[p]);
      if (a.columns[p] == at.row) {
        centre = value;
      } else {
        radius += magnitude(value);
      }
    }
    centre = at.sum(centre);
    radius = at.sum(radius);
    if (at.lane != 0) return;
    totals.add(trace_re, real_part(centre));
    totals.add(trace_im, imag_part(centre));
    totals.raise(right, 2 + real_part(centre) + radius);
    totals.raise(left, 2 - real_part(centre) + radius);
  }
};

/// As LanczosAdvance, for A times `scale`. It divides by |v|, so any number of steps stays in
/// range, and the norm of each vector but the first is an element of the tridiagonal matrix.
template <class T>
struct LanczosNext {
  const LanczosStep* step;
  bool first;
  double scale;
  const T* v;
  const T* av;
  T* previous;
  double of_av = 0;
  double of_v = 0;
  double of_previous = 0;

  SPARSA_INLINE bool start(int /*column*/) {
    if (step->vv == 0) return true;
    of_av = scale / ::sqrt(step->vv);
    of_v = of_av * (step->vav / step->vv);
    if (!first) of_previous = ::sqrt(step->vv / step[-1].vv);
    return true;
  }
  SPARSA_INLINE void operator()(Cell at) const {
    const Index i = at.row;
    previous[i] =
        convert<T>(of_av * widen(av[i]) - of_v * widen(v[i]) - of_previous * widen(previous[i]));
  }
};

}  // namespace sparsa::kernels
