// The vector work of Arnoldi's and Lanczos's process, whose scalars stay on the device.
//
// The basis V is orthonormal only to about 1e-7. The pass that projects a product w on V also takes
// the newest vector's inner products with the others, which gives G = V^H V. H records exactly what
// was subtracted from w, so A V = V H. The host corrects for G, with no pass over V. So a step may
// skip old vectors with small coefficients: for a Hermitian A, usually all but two.
#pragma once

#include "krylov/kernels/gmres.hpp"

namespace sparsa::kernels {

struct ArnoldiState {
  /// Steps after this one do nothing. It is set when a product lies nearly in the basis.
  int last_step;
  /// The next vector is `scale` times the product less this many listed terms.
  int terms;
  double scale;
  /// Whether the latest step found the basis drifting from orthogonality.
  bool drifting;
};

template <class T>
struct ArnoldiTerm {
  T weight;
  int vector;
};

/// V^H B w, V^H B v and <w, B w> for the newest vector v, over one slab and a group of vectors. The
/// groups of a slab run together, so that all but one find w and v in the cache.
template <class T>
struct ArnoldiSlabProducts {
  /// One warp, since a larger team's many sums would each wait at barriers.
  static constexpr int lanes = subgroup_size;
  static constexpr int group = complex_type<T> ? 4 : 8;
  const ArnoldiState* state;
  int step;
  BasisRef<T> basis;
  int count;
  Slabs slabs;
  int groups;
  const T* w;
  const T* bw;
  const T* bv;
  /// For each vector, and then for w, those of each slab.
  GmresProducts<T>* partials;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index item) const {
    if (step > state->last_step) return;
    const int first = static_cast<int>(item % groups) * group;
    const Index slab = item / groups;
    const T* vectors[group];
    SPARSA_UNROLL
    for (int q = 0; q < group; ++q) vectors[q] = first + q < count ? basis.vector(0, first + q) : w;

    GmresProducts<T> sums[group] = {};
    const Index end = smaller(slabs.rows, (slab + 1) * slabs.rows_each);
    for (Index row = slab * slabs.rows_each + team.rank(); row < end; row += Team::size) {
      T elements[group];
      SPARSA_UNROLL
      for (int q = 0; q < group; ++q) elements[q] = load_once(vectors[q] + row);
      const T product = bw[row];
      const T newest = bv[row];
      SPARSA_UNROLL
      for (int q = 0; q < group; ++q) {
        sums[q].with_product += conjugate(elements[q]) * product;
        sums[q].with_newest += conjugate(elements[q]) * newest;
      }
    }
    SPARSA_UNROLL
    for (int q = 0; q < group; ++q) {
      if (first + q > count) break;
      const GmresProducts<T> sum{team.sum(sums[q].with_product), team.sum(sums[q].with_newest)};
      if (team.rank() == 0) partials[Index{first + q} * slabs.count + slab] = sum;
    }
  }
};

template <class T>
struct ArnoldiSumProducts {
  static constexpr int lanes = 256;
  const ArnoldiState* state;
  int step;
  int slabs;
  const GmresProducts<T>* partials;
  GmresProducts<T>* products;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index vector) const {
    if (step > state->last_step) return;
    GmresProducts<T> sum{};
    SPARSA_UNROLL_BY(4)
    for (int slab = team.rank(); slab < slabs; slab += Team::size) {
      sum.with_product += partials[vector * slabs + slab].with_product;
      sum.with_newest += partials[vector * slabs + slab].with_newest;
    }
    sum = {team.sum(sum.with_product), team.sum(sum.with_newest)};
    if (team.rank() == 0) products[vector] = sum;
  }
};

/// Stores the step's columns of G and H, and lists what is to be taken from the product.
template <class T>
struct ArnoldiProject {
  static constexpr int lanes = 128;
  ArnoldiState* state;
  int step;
  /// The vectors before this one are orthonormal. Columns of G and H count from it.
  int settled;
  Index width;
  bool selective;
  const GmresProducts<T>* products;
  /// The upper triangle.
  T* gram;
  T* hessenberg;
  ArnoldiTerm<T>* terms;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index /*item*/) const {
    if (step > state->last_step) return;
    const bool was_drifting = step > settled && state->drifting;
    T* weights = hessenberg + (step - settled) * width;
    for (int i = team.rank(); i <= step; i += Team::size) {
      gram[(step - settled) * width + i] = products[i].with_newest;
    }
    // For now the weights are those that an orthogonal basis would have.
    team.sync();
    for (int i = team.rank(); i <= step; i += Team::size) {
      terms[i].weight = 1 / real_part(overlap(i, i)) * products[i].with_product;
    }
    team.sync();

    // weights = G^-1 V^H w, to first order in G's small entries.
    double inside = 0;
    for (int i = team.rank(); i <= step; i += Team::size) {
      T rest = products[i].with_product;
      SPARSA_UNROLL_BY(8)
      for (int l = 0; l <= step; ++l) rest -= overlap(i, l) * terms[l].weight;
      weights[i] = terms[i].weight + 1 / real_part(overlap(i, i)) * rest;
      inside += real_part(conjugate(products[i].with_product) * weights[i]);
    }
    const double whole = real_part(products[step + 1].with_product);
    const double outside = whole - team.sum(inside);
    const bool halting = !(outside > 1e-10 * whole);
    const double norm = halting ? (whole > 0 ? 1e-5 * ::sqrt(whole) : 1) : ::sqrt(outside);

    bool calm = true;
    for (int i = team.rank(); i < step - 1; i += Team::size) {
      calm = calm && largest_part(weights[i]) <= 1e-7 * norm;
    }
    calm = team.all(calm);
    // Lost orthogonality affects the last two vectors, so it takes two steps to restore.
    const double negligible = halting || !selective   ? 0
                              : calm && !was_drifting ? 1e-7 * norm
                                                      : 1e-13 * norm;
    int listed = 0;
    for (int first = 0; first <= step; first += Team::size) {
      const int i = first + team.rank();
      const int taken = i <= step && (i >= step - 1 || largest_part(weights[i]) > negligible);
      const int place = listed + team.sum_before(taken);
      if (taken != 0) terms[place] = {weights[i], i};
      if (taken == 0 && i <= step) weights[i] = T{};
      listed += team.sum(taken);
    }
    if (team.rank() != 0) return;
    weights[step + 1] = convert<T>(norm);
    *state = {halting ? step : largest_int, listed, 1 / norm, !calm && !was_drifting};
  }

 private:
  SPARSA_INLINE T overlap(int i, int l) const {
    const int later = larger(i, l);
    if (later < settled) return convert<T>(i == l ? 1.0 : 0.0);
    const T stored = gram[(later - settled) * width + smaller(i, l)];
    return i <= l ? stored : conjugate(stored);
  }
};

/// v_step+1 = scale (w - the listed terms)
template <class T>
struct ArnoldiExtend {
  const ArnoldiState* state;
  int step;
  BasisRef<T> basis;
  const ArnoldiTerm<T>* terms;
  const T* w;

  SPARSA_INLINE void operator()(Index row) const {
    T& next = basis.vector(0, step + 1)[row];
    if (step > state->last_step) {
      // A queued step may still multiply it.
      next = T{};
      return;
    }
    const int count = state->terms;
    T rest = w[row];
    SPARSA_UNROLL_BY(4)
    for (int t = 0; t < count; ++t) rest -= terms[t].weight * basis.vector(0, terms[t].vector)[row];
    next = state->scale * rest;
  }
};

/// Y = V C for a tile of rows. The tile is read whole first, so Y may be vectors of V.
template <class T>
struct CombineBasis {
  static constexpr int lanes = 256;
  static constexpr int group = complex_type<T> ? 4 : 8;
  static constexpr int capacity = 32768 / sizeof(T);
  struct Scratch {
    T tile[capacity];
  };
  BasisRef<T> basis;
  int inputs;
  Index rows;
  /// A tile has 2^tile_bits rows.
  int tile_bits;
  /// C is row-major, with zeros that fill its rows to whole groups.
  const T* coefficients;
  int outputs;
  T* y;
  Index row_stride;
  Index col_stride;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index item) const {
    T* tile = team.template scratch<Scratch>().tile;
    const Index top = item << tile_bits;
    const int mask = (1 << tile_bits) - 1;
    SPARSA_UNROLL_BY(8)
    for (int e = team.rank(); e < inputs << tile_bits; e += Team::size) {
      const Index row = top + (e & mask);
      tile[e] = row < rows ? basis.vector(0, e >> tile_bits)[row] : T{};
    }
    team.sync();

    const int groups = (outputs + group - 1) / group;
    for (int e = team.rank(); e < groups << tile_bits; e += Team::size) {
      const Index row = top + (e & mask);
      const int first = (e >> tile_bits) * group;
      T sums[group] = {};
      SPARSA_UNROLL_BY(2)
      for (int i = 0; i < inputs; ++i) {
        const T element = tile[(i << tile_bits) + (e & mask)];
        const T* weights = coefficients + i * groups * group + first;
        SPARSA_UNROLL
        for (int q = 0; q < group; ++q) sums[q] += weights[q] * element;
      }
      SPARSA_UNROLL
      for (int q = 0; q < group; ++q) {
        if (row < rows && first + q < outputs)
          y[row * row_stride + (first + q) * col_stride] = sums[q];
      }
    }
  }
};

}  // namespace sparsa::kernels
