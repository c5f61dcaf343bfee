// Kernels for the smoothed prolongator P = (I - weight D^-1 A) T, with the l1 diagonal (Vanek,
// Mandel and Brezina, 1996). T has one block in each row, so P needs no general product.
#pragma once

#include "precond/amg/coarsening/kernels/strength.hpp"
#include "sparse/kernels/few_keys.hpp"

namespace sparsa::kernels {

/// The aggregates that each node's row of P reaches.
struct Reach {
  /// A node that reaches more, such as a hub, is not smoothed: it would fill the coarse matrix.
  static constexpr int most = 32;
  static constexpr int most_connections = 4096;
  PatternRef a;
  /// Null to follow weak connections too.
  const std::uint8_t* levels;
  const int* aggregates;
  bool smoothed;

  /// Lists them in order. Returns how many, or -1 if the row is to stay that of T.
  SPARSA_INLINE int list(Index node, int* sorted) const {
    const int own = aggregates[node];
    if (own < 0) return 0;
    sorted[0] = own;
    if (!smoothed || a.length(node) > most_connections) return -1;
    int count = 1;
    int last = own;
    for (Index p = a.begin(node), end = a.end(node); p < end; ++p) {
      const int other = aggregates[a.columns[p]];
      if (other < 0 || other == own || other == last || (levels != nullptr && levels[p] == 0))
        continue;
      last = other;
      int place = count;
      while (place > 0 && sorted[place - 1] > other) --place;
      if (place > 0 && sorted[place - 1] == other) continue;
      if (count == most) {
        sorted[0] = own;
        return -1;
      }
      for (int k = count++; k > place; --k) sorted[k] = sorted[k - 1];
      sorted[place] = other;
    }
    return count;
  }
};

/// Counts into `offsets` if `columns` is null. Otherwise it fills them, and marks the plain rows.
struct ListReach : Reach {
  Index* offsets;
  int* columns;
  std::uint8_t* plain;

  SPARSA_INLINE void operator()(Index node) const {
    if (list_few(node)) return;
    int sorted[most];
    const int found = list(node, sorted);
    const int count = found < 0 ? 1 : found;
    if (columns == nullptr) {
      offsets[node] = count;
      return;
    }
    plain[node] = found < 0 ? 1 : 0;
    for (int k = 0; k < count; ++k) columns[offsets[node] + k] = sorted[k];
  }

  /// The same in registers. False if the row is not a smoothed one of a few entries.
  SPARSA_INLINE bool list_few(Index node) const {
    constexpr int room = 8;
    const int own = aggregates[node];
    const int length = a.length(node);
    if (own < 0 || !smoothed || length > most_connections) return false;
    const Index begin = a.begin(node);
    FewKeys<room> found;
    found.insert(own);
    SPARSA_UNROLL_BY(4)
    for (int k = 0; k < length; ++k) {
      const int other = aggregates[a.columns[begin + k]];
      const bool weak = levels != nullptr && levels[begin + k] == 0;
      found.insert(other < 0 || weak ? own : other);
    }
    if (found.count > room) return false;
    if (columns == nullptr) {
      offsets[node] = found.count;
      return true;
    }
    found.sort();
    plain[node] = 0;
    int* row = columns + offsets[node];
    SPARSA_UNROLL
    for (int k = 0; k < room; ++k) {
      if (k < found.count) row[k] = found.keys[k];
    }
    return true;
  }
};

/// For one mode on a scalar matrix, where T is the mode itself, or ones if that is null. Weak
/// connections count for the node's own aggregate, which keeps the mode exact.
template <class T>
struct SmoothScalarRows {
  static constexpr int one_column_lanes = 1 + other_lanes;
  CsrRef<T> a;
  const std::uint8_t* levels;
  const int* aggregates;
  const std::uint8_t* plain;
  const double* scale;
  double weight;
  const T* mode;
  BlockRef<T> p;

  SPARSA_INLINE void operator()(Cell at) const {
    constexpr int batch = 4;
    const Index i = at.row;
    const int own = aggregates[i];
    const double s = scale[i];
    const double factor = plain[i] != 0 ? 0 : weight * ::fabs(s) * s;
    const Index last = p.nodes.end(i);
    for (Index first = p.nodes.begin(i); first < last; first += batch) {
      int targets[batch];
      T sums[batch];
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) {
        targets[k] = p.nodes.columns[smaller(first + k, last - 1)];
        sums[k] = T{};
      }
      for (Index q = a.begin(i) + at.lane, end = factor != 0 ? a.end(i) : q; q < end;
           q += at.lanes) {
        const int j = a.columns[q];
        const int theirs = aggregates[j];
        const int target = ((theirs >= 0) & (levels[q] == 0)) ? own : theirs;
        const T term = mode != nullptr ? a.values[q] * mode[j] : a.values[q];
        SPARSA_UNROLL
        for (int k = 0; k < batch; ++k) sums[k] += targets[k] == target ? term : T{};
      }
      const T tentative = mode != nullptr ? mode[i] : convert<T>(1.0);
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) {
        sums[k] = at.sum(sums[k]);
        if (first + k < last && at.lane == 0) {
          p.values[first + k] = (targets[k] == own ? tentative : T{}) - factor * sums[k];
        }
      }
    }
  }
};

/// The pattern of T in blocks. A node without an aggregate has zeros, in any column.
struct ListOwnAggregates {
  const int* aggregates;
  Index* offsets;
  int* columns;

  SPARSA_INLINE void operator()(Index node) const {
    offsets[node + 1] = node + 1;
    if (node == 0) offsets[0] = 0;
    columns[node] = larger(aggregates[node], 0);
  }
};

/// For blocks: P = T - weight D^-1 P, where P held A T unless the weight is 0.
template <class T>
struct SmoothBlockRows {
  const int* aggregates;
  const std::uint8_t* plain;
  const double* scale;
  double weight;
  const T* tentative;
  BlockRef<T> p;

  SPARSA_INLINE void operator()(Cell at) const {
    const int node = static_cast<int>(at.row) / p.height;
    const BlockRow row = p.row(at.row);
    const double s = scale[at.row];
    const double factor = plain[node] != 0 ? 0 : weight * ::fabs(s) * s;
    for (int k = at.lane; k < row.blocks * row.width; k += at.lanes) {
      const bool own = row.nodes[k / row.width] == aggregates[node];
      T value = own ? tentative[at.row * row.width + k % row.width] : T{};
      if (factor != 0) value -= factor * p.values[row.begin + k];
      p.values[row.begin + k] = value;
    }
  }
};

/// I - weight D^-1 A for a real scalar matrix, with its weak connections moved to the diagonal. It
/// counts into `offsets`, with one lane, if `columns` is null. No row is long.
struct FilteredSmoother {
  static constexpr int one_column_lanes = other_lanes;
  CsrRef<double> a;
  const std::uint8_t* levels;
  const int* aggregates;
  const double* scale;
  double weight;
  Index* offsets;
  int* columns;
  double* values;

  SPARSA_INLINE void operator()(Cell at) const {
    const Index i = at.row;
    const Index begin = a.begin(i);
    const Index end = a.end(i);
    const auto strong_before = [&](Index q) {
      int count = 0;
      while (q > begin) count += levels[--q] != 0 ? 1 : 0;
      return count;
    };
    if (columns == nullptr) {
      offsets[i] = 1 + strong_before(end);
      return;
    }
    const double factor = weight * ::fabs(scale[i]) * scale[i];
    double lumped = 0;
    int before_centre = 0;
    for (Index q = begin + at.lane; q < end; q += at.lanes) {
      const int j = a.columns[q];
      if (levels[q] != 0) {
        const Index place = offsets[i] + strong_before(q) + (j > i ? 1 : 0);
        columns[place] = j;
        values[place] = -factor * a.values[q];
        before_centre += j < i ? 1 : 0;
      } else if (aggregates[j] >= 0) {
        lumped += a.values[q];
      }
    }
    const Index centre = offsets[i] + at.sum(before_centre);
    lumped = at.sum(lumped);
    if (at.lane != 0) return;
    columns[centre] = static_cast<int>(i);
    values[centre] = 1 - factor * lumped;
  }
};

}  // namespace sparsa::kernels
