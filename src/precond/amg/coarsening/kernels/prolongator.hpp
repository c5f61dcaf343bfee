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
  CsrRef<T> a;
  const std::uint8_t* levels;
  const int* aggregates;
  const std::uint8_t* plain;
  const double* scale;
  double weight;
  const T* mode;
  BlockRef<T> p;

  SPARSA_INLINE void operator()(Index i) const {
    constexpr int batch = 4;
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
      for (Index q = a.begin(i), end = factor != 0 ? a.end(i) : q; q < end; ++q) {
        const int j = a.columns[q];
        const int theirs = aggregates[j];
        const int target = theirs >= 0 && levels[q] == 0 ? own : theirs;
        const T term = mode != nullptr ? a.values[q] * mode[j] : a.values[q];
        SPARSA_UNROLL
        for (int k = 0; k < batch; ++k) sums[k] += targets[k] == target ? term : T{};
      }
      const T tentative = mode != nullptr ? mode[i] : convert<T>(1.0);
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (first + k < last) {
          p.values[first + k] = (targets[k] == own ? tentative : T{}) - factor * sums[k];
        }
      }
    }
  }
};

/// For blocks. A lane takes up to `batch` modes of one block's row.
template <class T>
struct SmoothBlockRows {
  static constexpr int batch = 3;
  BlockRef<const T> a;
  const int* aggregates;
  const std::uint8_t* plain;
  const double* scale;
  double weight;
  const T* tentative;
  BlockRef<T> p;

  SPARSA_INLINE void operator()(Cell at) const {
    const int node = static_cast<int>(at.row) / a.height;
    const BlockRow from = a.row(at.row);
    const BlockRow to = p.row(at.row);
    const int modes = to.width;
    const int batches = (modes + batch - 1) / batch;
    const double s = scale[at.row];
    const double factor = plain[node] != 0 ? 0 : weight * ::fabs(s) * s;
    for (int item = at.lane; item < to.blocks * batches; item += at.lanes) {
      const int target = to.nodes[item / batches];
      const int first = item % batches * batch;
      T sums[batch] = {};
      for (int slot = 0; slot < from.blocks && factor != 0; ++slot) {
        if (aggregates[from.nodes[slot]] != target) continue;
        const T* entries = a.values + from.begin + Index{slot} * from.width;
        const T* rows = tentative + Index{from.nodes[slot]} * from.width * modes;
        for (int c = 0; c < from.width; ++c) {
          SPARSA_UNROLL
          for (int k = 0; k < batch; ++k) {
            sums[k] += entries[c] * rows[c * modes + smaller(first + k, modes - 1)];
          }
        }
      }
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (first + k >= modes) break;
        const T own = target == aggregates[node] ? tentative[at.row * modes + first + k] : T{};
        p.values[to.begin + item / batches * modes + first + k] = own - factor * sums[k];
      }
    }
  }
};

}  // namespace sparsa::kernels
