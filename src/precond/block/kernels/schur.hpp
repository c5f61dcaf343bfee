// The diagonal matrices from which a Schur complement is approximated.
#pragma once

#include "analysis/kernels/analysis.hpp"

namespace sparsa::kernels {

/// w = -1 / diag(F), with the row's norm in place of a zero; and 0 for a row that the system fixes.
template <class T>
struct InvertFirstBlock {
  CsrRef<T> f;
  /// F's rows in the system, to which the next two belong.
  const int* rows;
  const RowKind* kinds;
  const double* weights;
  double sign;
  T* w;

  SPARSA_INLINE void operator()(Index i) const {
    const T pivot = f.entry(i, static_cast<int>(i));
    w[i] = kinds[rows[i]] != RowKind::coupled ? T{}
           : pivot == T{}                     ? convert<T>(-sign * weights[rows[i]])
                                              : -reciprocal(pivot);
  }
};

/// d = diag(A) + factor e, where e may be null
template <class T>
struct ShiftedDiagonal {
  CsrRef<T> a;
  double factor;
  const T* e;
  T* d;

  SPARSA_INLINE void operator()(Index i) const {
    const Wide<T> own = a.values != nullptr ? widen(a.entry(i, static_cast<int>(i))) : Wide<T>{};
    d[i] = convert<T>(e != nullptr ? own + factor * widen(e[i]) : own);
  }
};

/// to = factor / from, or factor / |from|; and 0 for 0
template <class T>
struct InvertDiagonal {
  const T* from;
  double factor;
  bool magnitudes;
  T* to;

  SPARSA_INLINE void operator()(Index i) const {
    const Wide<T> pivot = magnitudes ? convert<Wide<T>>(magnitude(from[i])) : widen(from[i]);
    to[i] = pivot == Wide<T>{} ? T{} : convert<T>(factor * reciprocal(pivot));
  }
};

/// to = |from|; or the phase, which is 0 for 0
template <class T>
struct TakePolarPart {
  const T* from;
  bool phase;
  T* to;

  SPARSA_INLINE void operator()(Index i) const {
    const double size = magnitude(from[i]);
    to[i] = phase && size > 0 ? convert<T>((1 / size) * widen(from[i])) : convert<T>(size);
  }
};

/// |w|^(1/2) is the constant of F scaled to a unit diagonal. This gives it, or its reciprocal.
template <class T>
struct ScaledConstant {
  const T* w;
  bool inverse;
  T* x;

  SPARSA_INLINE void operator()(Index i) const {
    const double root = ::sqrt(magnitude(w[i]));
    x[i] = convert<T>(inverse && root > 0 ? 1 / root : root);
  }
};

/// A step of l1-Jacobi on F x = 0, with F scaled to a unit diagonal. It sums the squares of x.
template <class T>
struct RelaxFirstBlock {
  using Totals = TotalsOf<1>;
  CsrRef<T> f;
  const T* w;
  const T* roots;
  const T* x;
  T* next;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    Wide<T> sum{};
    double bound = 0;
    for (Index p = f.begin(at.row) + at.lane; p < f.end(at.row); p += at.lanes) {
      sum += widen(f.values[p]) * widen(x[f.columns[p]]);
      bound += magnitude(f.values[p]) * real_part(roots[f.columns[p]]);
    }
    sum = at.sum(sum);
    const double root = real_part(roots[at.row]);
    bound = root * at.sum(bound);
    if (at.lane != 0) return;
    const Wide<T> value =
        bound > 0 ? widen(x[at.row]) + (1 / bound) * (widen(w[at.row]) * sum) : Wide<T>{};
    next[at.row] = convert<T>(value);
    if (bound > 0) totals.add(0, squared((1 / root) * value));
  }
};

/// From x = F^-1 q, for the scaled constant q: how far a uniform load moves each unknown, over how
/// far a load on it alone would. It is about 1 for a mass matrix, and (width / h)^2 in a channel.
template <class T>
struct MeasureMobility {
  const T* q;
  const T* x;
  T* mobility;

  SPARSA_INLINE void operator()(Index i) const {
    const double ratio = magnitude(widen(q[i]) * widen(x[i]));
    mobility[i] = convert<T>(ratio > 0.5 && ratio < 1e12 ? ratio : 0.5);
  }
};

/// The rows that have entries, and the products that B^T B takes if this is B.
struct MeasureRowLengths {
  enum { filled, squares };
  using Totals = TotalsOf<2>;
  PatternRef a;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const double length = a.length(at.row);
    totals.add(filled, length > 0);
    totals.add(squares, length * length);
  }
};

/// The signs of the real parts of a block's elements, and how many are not zero.
template <class T>
struct SumSigns {
  enum { signs, nonzero };
  using Totals = TotalsOf<2>;
  const T* x;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    if (x[at.row] == T{}) return;
    totals.add(signs, real_part(x[at.row]) < 0 ? -1 : 1);
    totals.add(nonzero, 1);
  }
};

}  // namespace sparsa::kernels
