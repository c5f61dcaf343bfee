// Couplings that go one way, as those of upwinded advection do.
#pragma once

#include "device/kernels/hash.hpp"
#include "precond/incomplete/kernels/node_runs.hpp"

namespace sparsa::kernels {

/// Sums over sampled rows, for one size of node. They are in units of 1 / `whole`, since ints add
/// up alike in any order.
struct FlowTally {
  static constexpr int whole = 1 << 16;
  int rows;
  /// The share of the node's unknowns that the row has an entry for.
  int filled;
  /// Over the entries in other nodes, and at most 1 in a row: |a_ij / a_ii|; and
  /// |a_ij a_ji / a_ii a_jj|^1/2, which does not depend on any units.
  int reaching;
  int returning;
};

/// A map over the samples, which adds to the tally of each size from 1 up. Ghosts are left out.
template <class T>
struct SampleFlow {
  static constexpr int longest_row = 256;
  CsrRef<T> a;
  int rows;
  /// The global index of the first row, modulo a multiple of every size.
  int first;
  FlowTally* tallies;

  SPARSA_INLINE void operator()(Index sample) const {
    const auto row = static_cast<int>(scramble(sample, 3) % static_cast<unsigned>(rows));
    if (a.length(row) > longest_row) return;
    const double own = largest_part(a.entry(row, row));
    Near near[2 * largest_node - 1] = {};
    Near far{};
    for (Index p = a.begin(row); p < a.end(row) && a.columns[p] < rows; ++p) {
      const int j = a.columns[p];
      const double out = share(largest_part(a.values[p]), own);
      const double back = largest_part(a.entry(j, row));
      const double both = back > 0 ? out * share(back, largest_part(a.entry(j, j))) : 0;
      const bool is_near = j - row < largest_node && row - j < largest_node;
      Near& sums = is_near ? near[j - row + largest_node - 1] : far;
      sums = {sums.entries + 1, sums.reaching + static_cast<float>(smaller(out, 1.0)),
              sums.returning + static_cast<float>(::sqrt(smaller(both, 1.0)))};
    }
    for (int size = 1; size <= largest_node; ++size) tally(size, row, near, far);
  }

 private:
  struct Near {
    int entries;
    float reaching;
    float returning;
  };

  SPARSA_INLINE static double share(double part, double whole) {
    return part == 0 ? 0 : whole > 0 ? smaller(part / whole, 1e150) : 1e150;
  }

  SPARSA_INLINE void tally(int size, int row, const Near* near, Near outside) const {
    const int begin = largest_node - 1 - static_cast<int>((Index{first} + row) % size);
    int inside = 0;
    for (int k = 0; k < 2 * largest_node - 1; ++k) {
      if (k >= begin && k < begin + size) {
        inside += near[k].entries;
      } else {
        outside.reaching += near[k].reaching;
        outside.returning += near[k].returning;
      }
    }
    FlowTally& sums = tallies[size - 1];
    atomic_add(&sums.rows, FlowTally::whole);
    atomic_add(&sums.filled, FlowTally::whole * inside / size);
    atomic_add(&sums.reaching, static_cast<int>(FlowTally::whole * smaller(outside.reaching, 1.F)));
    atomic_add(&sums.returning,
               static_cast<int>(FlowTally::whole * smaller(outside.returning, 1.F)));
  }
};

/// For each entry (i, j) of the nodes' graph, whether node j lies downstream of node i.
template <class T>
struct MarkDownstream {
  CsrRef<T> a;
  const T* diagonal;
  const double* beside;
  NodeRuns nodes;
  PatternRef graph;
  bool* downstream;

  SPARSA_INLINE void operator()(Cell at) const {
    // Rounding leaves such entries where the flow runs along a face.
    constexpr double noise = 1e-6;
    for (Index p = graph.begin(at.row) + at.lane; p < graph.end(at.row); p += at.lanes) {
      const Index j = graph.columns[p];
      downstream[p] = j != at.row && reliance(j, at.row) > 2 * reliance(at.row, j) + noise;
    }
  }

 private:
  /// The share of node i's rows that lies in node j.
  SPARSA_INLINE double reliance(Index i, Index j) const {
    double sum = 0;
    for (int row = nodes.begin(i); row < nodes.end(i); ++row) {
      if (beside[row] == 0) continue;
      Index p = lower_bound(a.columns, a.begin(row), a.end(row), nodes.begin(j));
      for (; p < a.end(row) && a.columns[p] < nodes.end(j); ++p) {
        sum += largest_part(a.values[p]) / (largest_part(diagonal[row]) + beside[row]);
      }
    }
    return sum;
  }
};

/// Over the rows that reach other nodes: the share of that which lies in later groups.
template <class T>
struct MeasureBackflow {
  enum { rows, backward };
  using Totals = TotalsOf<2>;
  CsrRef<T> a;
  NodeRuns nodes;
  const int* groups;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const int own = groups[nodes.node_of(static_cast<int>(at.row))];
    double all = 0;
    double later = 0;
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      const int group = groups[nodes.node_of(a.columns[p])];
      if (group != own) all += largest_part(a.values[p]);
      if (group > own) later += largest_part(a.values[p]);
    }
    all = at.sum(all);
    later = at.sum(later);
    if (at.lane != 0 || all == 0) return;
    totals.add(rows, 1);
    totals.add(backward, later / all);
  }
};

}  // namespace sparsa::kernels
