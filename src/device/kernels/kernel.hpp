// The three kinds of kernel. A kernel is a struct of pointers and sizes with a call operator.
//
//   map     void operator()(Index i) const                       once for each i
//   sweep   void operator()(Cell at) const                       over an n x k block of vectors
//           void operator()(Cell at, Totals& totals) const       ... with sums for each column
//   team    void operator()(Team& team, Index i) const           several lanes for each i
//
// A sweep may also have `bool start(int column)`, which loads that column's scalars into the
// kernel's own copy and returns false to skip the column; and, if it names a `Totals`, it may have
// `void finish(int column, const Totals&)`, which one thread runs once the sums are whole.
// A GPU compiles it again for one column and each number of lanes in `one_column_lanes`, if it
// states those: as constants they take most of the index arithmetic away. Those instances heed
// `registers`, as below.
//
// A team kernel states `lanes`, a power of two up to 1024, and may name a `Scratch` type, the
// `shared_percent` of the cache to give that, and the most `registers` for a lane, from 64 up. On
// the CPU a team has one lane, so kernels loop `for (i = team.rank(); i < n; i += Team::size)`.
#pragma once

#include "device/kernels/warp.hpp"

namespace sparsa::kernels {

/// The most columns in one sweep.
inline constexpr int max_columns = 32;
/// Numbers of lanes are powers of two, so a set of them is their sum. `other_lanes` stands for one
/// instance that takes any number.
inline constexpr int each_lanes = 2 * subgroup_size - 1;
inline constexpr int other_lanes = 2 * subgroup_size;

/// One element of a row-major block, and this thread's place among the lanes that share it.
struct Cell {
  Index row;
  int column;
  int columns;
  int lane = 0;
  int lanes = 1;
  /// On a GPU: the distance between those lanes in their warp, and their mask.
  int spacing = 1;
  unsigned mask = 0;

  SPARSA_INLINE Index index() const { return row * columns + column; }

  /// Over the lanes, which all get the result.
  template <class T>
  SPARSA_INLINE T sum(T value) const {
#ifdef SPARSA_GPU
    for (int step = lanes / 2; step > 0; step /= 2) value += exchange(mask, value, step * spacing);
#endif
    return value;
  }

  template <class T>
  SPARSA_INLINE T max(T value) const {
#ifdef SPARSA_GPU
    for (int step = lanes / 2; step > 0; step /= 2) {
      value = larger(value, exchange(mask, value, step * spacing));
    }
#endif
    return value;
  }
};

/// What a sweep gathers for one column: `Sums` sums, then `Maxima` maxima of numbers that are not
/// negative. The order of additions depends only on the sweep's shape and the device.
template <int Sums, int Maxima = 0>
struct TotalsOf {
  static constexpr int sums = Sums;
  static constexpr int count = Sums + Maxima;
  double value[count] = {};

  SPARSA_INLINE void add(int which, double term) { value[which] += term; }
  SPARSA_INLINE void raise(int which, double term) { value[which] = larger(value[which], term); }

  /// A maximum that finds the lowest position flagged.
  SPARSA_INLINE void flag(int which, Index position) {
    raise(which, static_cast<double>(position_limit - position));
  }
  /// That position, or -1.
  Index flagged(int which) const {
    return value[which] > 0 ? position_limit - static_cast<Index>(value[which]) : -1;
  }

  SPARSA_INLINE void merge(const TotalsOf& other) {
    SPARSA_UNROLL
    for (int i = 0; i < count; ++i) {
      value[i] = i < Sums ? value[i] + other.value[i] : larger(value[i], other.value[i]);
    }
  }

 private:
  static constexpr Index position_limit = Index{1} << 52;
};

template <class K>
concept Reducing = requires {
  typename K::Totals;
};
template <class K>
concept Starting = requires {
  &K::start;
};
template <class K>
concept Finishing = requires {
  &K::finish;
};
template <class K>
concept HasScratch = requires {
  typename K::Scratch;
};

/// The CPU's team. The GPU's has the same members.
struct SingleLane {
  static constexpr int size = 1;
  void* memory = nullptr;

  SPARSA_INLINE int rank() const { return 0; }
  /// A barrier that also orders the team's reads and writes.
  SPARSA_INLINE void sync() const {}
  template <class Scratch>
  SPARSA_INLINE Scratch& scratch() const {
    return *static_cast<Scratch*>(memory);
  }

  /// This lane's subgroup as a team of its own, without scratch.
  SPARSA_INLINE SingleLane subgroup() const { return {}; }

  /// Over the lanes, which all get the result.
  template <class T>
  SPARSA_INLINE T sum(T value) const {
    return value;
  }
  SPARSA_INLINE int min(int value) const { return value; }
  SPARSA_INLINE int max(int value) const { return value; }
  SPARSA_INLINE bool all(bool value) const { return value; }
  /// The sum over the lanes of lower rank.
  template <class T>
  SPARSA_INLINE T sum_before(T /*value*/) const {
    return 0;
  }
};

}  // namespace sparsa::kernels
