// The vector work of GMRES. The block p is what the operators are given next: the newest basis
// vector, times the preconditioner d if that is diagonal; otherwise d is null.
#pragma once

#include "krylov/kernels/gmres_state.hpp"

namespace sparsa::kernels {

/// For each column, `count` contiguous vectors.
template <class T>
struct BasisRef {
  T* data;
  Index count;
  Index stride;

  SPARSA_INLINE T* vector(int column, int which) const {
    return data + (column * count + which) * stride;
  }
};

/// Calls use(i, element) for one row's elements of the vectors in [begin, end), with several loads
/// in flight.
template <class T, class Use>
SPARSA_INLINE void along_row(const BasisRef<T>& basis, Cell at, int begin, int end,
                             const Use& use) {
  const T* row = basis.vector(at.column, 0) + at.row;
#ifdef SPARSA_GPU
  constexpr int batch = 32 / sizeof(T);
#pragma unroll 1
  for (int i = begin; i < end; i += batch) {
    T elements[batch];
    SPARSA_UNROLL
    for (int q = 0; q < batch; ++q) elements[q] = i + q < end ? row[(i + q) * basis.stride] : T{};
    SPARSA_UNROLL
    for (int q = 0; q < batch; ++q) use(smaller(i + q, end - 1), elements[q]);
  }
#else
  for (int i = begin; i < end; ++i) use(i, row[i * basis.stride]);
#endif
}

/// v = r, after the kept vectors if it is `resuming`;  p = d r;  x = 0
template <class T>
struct GmresStart {
  using Totals = TotalsOf<1>;
  GmresColumn* columns;
  BasisRef<T> basis;
  const T* d;
  const T* r;
  T* p;
  T* x;
  bool resuming;
  int kept = 0;

  SPARSA_INLINE bool start(int column) {
    kept = resuming ? columns[column].kept : 0;
    return true;
  }

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const T residual = r[at.index()];
    totals.add(0, squared(residual));
    p[at.index()] = d != nullptr ? d[at.row] * residual : residual;
    basis.vector(at.column, kept)[at.row] = residual;
    x[at.index()] = T{};
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    GmresColumn& state = columns[column];
    const int steps = resuming ? state.kept : 0;
    state = {};
    state.steps = state.kept = steps;
    state.resumed = steps > 0;
    state.size = ::sqrt(totals.value[0]);
    state.unit = 1;
  }
};

/// The rows, cut into slabs whose sums are added in order.
struct Slabs {
  Index rows;
  Index rows_each;
  int count;
};

/// V^H w, V^H v and <w, w> for the newest vector v, over one slab and a group of vectors. The
/// groups of a slab run together, so that all but one find w and v in the cache.
template <class T>
struct GmresSlabProducts {
  using W = Wide<T>;
  static constexpr int lanes = 128;
  static constexpr int group = complex_type<T> ? 4 : 8;
  MonitorRef monitor;
  const GmresColumn* states;
  BasisRef<T> basis;
  Slabs slabs;
  int columns;
  int groups;
  const T* w;
  /// For each column and vector, those of each slab. The last vector's place is that of <w, w>.
  GmresProducts<W>* partials;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index item) const {
    const int first = static_cast<int>(item % groups) * group;
    const int column = static_cast<int>(item / groups % columns);
    const Index slab = item / groups / columns;
    const int count = states[column].steps + 1 - first;
    if (count <= 0 || !monitor.active(column)) return;
    if (count <= group / 2) {
      gather<group / 2>(team, slab, column, first, count);
    } else {
      gather<group>(team, slab, column, first, count);
    }
  }

 private:
  template <int Width, class Team>
  SPARSA_INLINE void gather(Team& team, Index slab, int column, int first, int count) const {
    const T* vectors = basis.vector(column, first);
    const T* newest = basis.vector(column, first + count - 1);
    const Index end = smaller(slabs.rows, (slab + 1) * slabs.rows_each);
    GmresProducts<W> sums[Width] = {};
    double ww = 0;
    for (Index row = slab * slabs.rows_each + team.rank(); row < end; row += Team::size) {
      T elements[Width];
      SPARSA_UNROLL
      for (int q = 0; q < Width; ++q) {
        elements[q] = q < count ? load_once(vectors + q * basis.stride + row) : T{};
      }
      const W product = widen(w[row * columns + column]);
      const W v = widen(newest[row]);
      ww += squared(product);
      SPARSA_UNROLL
      for (int q = 0; q < Width; ++q) {
        const W element = conjugate(widen(elements[q]));
        sums[q].with_product += element * product;
        sums[q].with_newest += element * v;
      }
    }

    GmresProducts<W>* own = partials + column * basis.count * slabs.count + slab;
    SPARSA_UNROLL
    for (int q = 0; q < Width; ++q) {
      if (q >= count) break;
      const GmresProducts<W> sum{team.sum(sums[q].with_product), team.sum(sums[q].with_newest)};
      if (team.rank() == 0) own[Index{first + q} * slabs.count] = sum;
    }
    if (first > 0) return;
    ww = team.sum(ww);
    if (team.rank() == 0) own[(basis.count - 1) * slabs.count] = {convert<W>(ww), W{}};
  }
};

/// Adds up the slabs' products, for one column and vector. Those not in use become zero.
template <class W>
struct GmresSumProducts {
  static constexpr int lanes = 256;
  MonitorRef monitor;
  const GmresColumn* states;
  int restart;
  int slabs;
  const GmresProducts<W>* partials;
  GmresProducts<W>* products;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index item) const {
    const int column = static_cast<int>(item / (Index{restart} + 1));
    const Index which = item % (Index{restart} + 1);
    const bool used = monitor.active(column) && (which <= states[column].steps || which == restart);
    GmresProducts<W> sum{};
    SPARSA_UNROLL_BY(4)
    for (int slab = team.rank(); slab < (used ? slabs : 0); slab += Team::size) {
      sum.with_product += partials[item * slabs + slab].with_product;
      sum.with_newest += partials[item * slabs + slab].with_newest;
    }
    sum = {team.sum(sum.with_product), team.sum(sum.with_newest)};
    if (team.rank() == 0) products[item] = sum;
  }
};

/// v = scale (w - V weights);  p = d v;  then the step's rotation and the stop test. A general
/// preconditioner's z joins its own basis.
template <class T>
struct GmresExtend {
  using Totals = TotalsOf<1>;
  GmresRef<T> gmres;
  BasisRef<T> basis;
  BasisRef<T> preconditioned;
  const T* d;
  const T* z;
  const T* w;
  T* p;
  int first = 0;
  int step = 0;
  double scale = 0;

  SPARSA_INLINE bool start(int column) {
    const GmresColumn& state = gmres.columns[column];
    first = state.first;
    step = state.steps;
    scale = state.scale;
    return gmres.monitor.active(column) && !state.closing;
  }

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const GmresEntry<T>* entries = gmres.entries(at.column);
    const T product = w[at.index()];
    const T extra = d != nullptr ? d[at.row] : z != nullptr ? z[at.index()] : T{};
    T known{};
    along_row(basis, at, first, step + 1, [&](int i, T v) { known += entries[i].weight * v; });
    const Wide<T> remainder = widen(product - known);
    const T next = convert<T>(scale * remainder);
    totals.add(0, squared(remainder));
    basis.vector(at.column, step + 1)[at.row] = next;
    p[at.index()] = d != nullptr ? extra * next : next;
    if (z != nullptr) preconditioned.vector(at.column, step)[at.row] = extra;
  }

  SPARSA_INLINE void finish(int column, const Totals& totals) const {
    gmres.advance(column, ::sqrt(totals.value[0]));
  }
};

}  // namespace sparsa::kernels
