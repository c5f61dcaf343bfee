// The vector work of a multigrid cycle, on scaled levels, in the cycle's type V.
#pragma once

#include "device/kernels/elementwise.hpp"
#include "device/kernels/hash.hpp"
#include "device/kernels/pack.hpp"

namespace sparsa::kernels {

struct CycleWeights {
  double product;
  double u;
  double v;
};

/// Unlike a copy from the host, it does not wait for the device.
struct StoreWeights {
  static constexpr int most = 6;
  CycleWeights table[most];
  CycleWeights* to;
  SPARSA_INLINE void operator()(Index i) const { to[i] = table[i]; }
};

/// y = w.product (M x) + w.u u + w.v v: a smoothing step, a residual, a restriction, or a
/// prolongation with its correction. u and v may be null, and y may be either.
template <class V, class Weight = Real<V>>
struct CycleStep {
  using Input = V;
  using Sum = V;
  static constexpr int one_column_lanes = std::is_same_v<V, float> ? each_lanes : 0;
  /// On the device, so that a refresh changes them without a new graph capture.
  const CycleWeights* weights;
  const V* u;
  const V* v;
  V* y;

  struct Operands {
    V u;
    V v;
  };

  SPARSA_INLINE Operands fetch(Cell at) const {
    return {u != nullptr ? u[at.index()] : V{}, v != nullptr ? v[at.index()] : V{}};
  }
  SPARSA_INLINE V combine(V product, Operands given) const {
    V sum = static_cast<Weight>(weights->product) * product;
    sum += static_cast<Weight>(weights->u) * given.u;
    sum += static_cast<Weight>(weights->v) * given.v;
    return sum;
  }

  SPARSA_INLINE void take(Cell at, V product, Operands given) const {
    y[at.index()] = combine(product, given);
  }
};

using PackedCycleStep = CycleStep<Pack<float>, float>;

/// Where `weights` is null, all are 1.
template <class W>
SPARSA_INLINE W weighed(const double* weights, Index row, W value) {
  return weights != nullptr ? weights[row] * value : value;
}

/// For each column, the power of two that brings the scaled residual near 1.
template <class T>
struct FindGain {
  using Totals = TotalsOf<0, 1>;
  const double* scale;
  const double* weights;
  const T* r;
  double* gains;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    totals.raise(
        0, ::fabs(scale[at.row]) * largest_part(weighed(weights, at.row, widen(r[at.index()]))));
  }
  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    gains[column] = unit_scale(totals.value[0]);
  }
};

/// b = gain diag(s) diag(weights) r, and zeros in the columns that b has beyond r's
template <class T, class V>
struct EnterCycle {
  const double* scale;
  const double* weights;
  const double* gains;
  const T* r;
  int columns;
  V* b;
  /// If set, they multiply s.
  const Wide<T>* phases = nullptr;
  bool conjugated = false;

  SPARSA_INLINE void operator()(Cell at) const {
    Wide<T> given = widen(at.column < columns ? r[at.row * columns + at.column] : T{});
    if constexpr (complex_type<T>) {
      if (conjugated) given = conjugate(given);
      if (phases != nullptr) given = phases[at.row] * given;
    }
    b[at.index()] =
        convert<V>(gains[at.column] * (scale[at.row] * weighed(weights, at.row, given)));
  }
};

/// z = diag(weights) diag(|s|) x / gain, and CG's dots if there is a place for them
template <class T, class V>
struct LeaveCycle : GatherCgDots<T> {
  using Totals = typename GatherCgDots<T>::Totals;
  const double* scale;
  const double* weights;
  const double* gains;
  const V* x;
  int x_columns;
  T* z;
  bool conjugated = false;
  double loss = 0;

  SPARSA_INLINE bool start(int column) {
    loss = 1 / gains[column];
    return true;
  }
  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    V found = x[at.row * x_columns + at.column];
    if (conjugated) found = conjugate(found);
    const T value =
        convert<T>(weighed(weights, at.row, ::fabs(scale[at.row]) * (loss * widen(found))));
    if (this->dots != nullptr) this->gather(at.index(), value, totals);
    z[at.index()] = value;
  }
  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    if (this->dots != nullptr) GatherCgDots<T>::finish(column, totals);
  }
};

/// The scalars of a step of Lanczos, whose vectors are not normalised.
struct LanczosStep {
  /// <v, v> and <v, A v>
  double vv;
  double vav;
};

template <class V>
struct LanczosStart {
  V* v;
  V* previous;
  /// The first row's number over all ranks.
  Index first;
  SPARSA_INLINE void operator()(Index i) const {
    v[i] = convert<V>(scramble(first + i) * 0x1p-30 - 1);
    previous[i] = V{};
  }
};

template <class V>
struct LanczosDots {
  using Totals = TotalsOf<2>;
  const V* v;
  const V* av;
  LanczosStep* step;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    totals.add(0, squared(v[at.row]));
    totals.add(1, real_part(conjugate(widen(v[at.row])) * widen(av[at.row])));
  }
  SPARSA_INLINE void finish(int /*column*/, const Totals& totals) const {
    *step = {totals.value[0], totals.value[1]};
  }
};

/// The next vector, in place of the previous one.
template <class V>
struct LanczosAdvance {
  const LanczosStep* step;
  bool first;
  const V* v;
  const V* av;
  V* previous;
  Real<V> alpha = 0;
  Real<V> beta = 0;

  SPARSA_INLINE bool start(int /*column*/) {
    if (step->vv > 0) alpha = static_cast<Real<V>>(step->vav / step->vv);
    if (!first && step[-1].vv > 0) beta = static_cast<Real<V>>(step->vv / step[-1].vv);
    return true;
  }
  SPARSA_INLINE void operator()(Cell at) const {
    previous[at.row] = av[at.row] - alpha * v[at.row] - beta * previous[at.row];
  }
};

}  // namespace sparsa::kernels
