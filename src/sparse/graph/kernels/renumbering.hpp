// Kernels that number a graph's nodes so that neighbours are near one another in memory.
//
// Clusters grow by breadth-first search from seeds, of which each round sows more than the last
// (Miller, Peng and Xu, 2013). So the number of rounds does not depend on the graph.
#pragma once

#include "device/kernels/kernel.hpp"
#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels {

/// Of some rows' entries beside the diagonal, those within `reach` of a column of the few rows
/// before.
struct MeasureLocality {
  enum { entries, near };
  using Totals = TotalsOf<2>;
  static constexpr int rows_before = 4;
  PatternRef a;
  Index step;
  int reach;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Index row = rows_before + at.row * step;
    for (Index p = a.begin(row) + at.lane; p < a.end(row); p += at.lanes) {
      const int j = a.columns[p];
      if (j == row) continue;
      bool found = false;
      for (Index other = row - rows_before; other < row; ++other) {
        const Index q = lower_bound(a.columns, a.begin(other), a.end(other), j - reach);
        found = found || (q < a.end(other) && a.columns[q] - reach <= j);
      }
      totals.add(entries, 1);
      totals.add(near, found ? 1 : 0);
    }
  }
};

inline constexpr std::uint8_t not_reached = 255;

/// The nodes that the last round reached claim their free neighbours, and free seeds claim
/// themselves. A cluster has its seed's number, and the lowest wins.
struct GrowClusters {
  static constexpr int run = 4;
  PatternRef a;
  Index nodes;
  Index first_seed;
  Index end_of_seeds;
  /// From 1.
  int round;
  /// For each node, the round that reached it.
  std::uint8_t* rounds;
  int* clusters;

  SPARSA_INLINE void operator()(Index which) const {
    const Index first = which * run;
    unsigned front = 0;
    SPARSA_UNROLL
    for (int k = 0; k < run; ++k) {
      front |=
          (load_shared(rounds + smaller(first + k, nodes - 1)) == round - 1 && first + k < nodes
               ? 1U
               : 0U)
          << k;
    }
    for (Index i = larger(first, first_seed); i < smaller(first + run, end_of_seeds); ++i) {
      if (load_shared(rounds + i) >= round) claim(static_cast<int>(i), static_cast<int>(i));
    }
    for (; front != 0; front &= front - 1) spread_from(first + lowest_bit(front));
  }

 private:
  SPARSA_INLINE void claim(int node, int cluster) const {
    atomic_min(clusters + node, cluster);
    store_shared(rounds + node, static_cast<std::uint8_t>(round));
  }

  SPARSA_INLINE void spread_from(Index node) const {
    constexpr int batch = 8;
    const int cluster = clusters[node];
    for (Index p = a.begin(node), end = a.end(node); p < end; p += batch) {
      int neighbours[batch];
      bool free[batch];
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) {
        neighbours[k] = a.columns[smaller(p + k, end - 1)];
        free[k] = (load_shared(rounds + neighbours[k]) >= round) & (p + k < end);
      }
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (free[k]) claim(neighbours[k], cluster);
      }
    }
  }
};

/// Keys that sort by cluster, and within it by as many of the rounds' bits as fit.
struct ClusterKeys {
  static constexpr int round_bits = 7;
  const std::uint8_t* rounds;
  int kept_bits;
  int* clusters;

  SPARSA_INLINE void operator()(Index i) const {
    clusters[i] = clusters[i] << kept_bits | rounds[i] >> (round_bits - kept_bits);
  }
};

struct StartRenumberedRows {
  PatternRef a;
  const Index* sorted;
  int* old_numbers;
  int* new_numbers;
  Index* old_begins;
  Index* lengths;

  SPARSA_INLINE void operator()(Index i) const {
    const Index old = sorted[i];
    old_numbers[i] = static_cast<int>(old);
    new_numbers[old] = static_cast<int>(i);
    old_begins[i] = a.begin(old);
    lengths[i] = a.length(old);
  }
};

/// Gives a row its sorted columns, and each of them the slot that it had in the old row.
template <int Longest>
struct RenumberRows {
  static constexpr int lanes = 8;
  struct Scratch {
    int columns[Longest + 1];
  };
  const int* old_columns;
  const Index* old_begins;
  const int* new_numbers;
  const Index* offsets;
  int* columns;
  std::uint8_t* slots;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index i) const {
    int* found = team.template scratch<Scratch>().columns;
    const Index begin = offsets[i];
    const auto length = static_cast<int>(offsets[i + 1] - begin);
    const int* from = old_columns + old_begins[i];
    for (int k = team.rank(); k < length; k += Team::size) found[k] = new_numbers[from[k]];
    team.sync();
    for (int k = team.rank(); k < length; k += Team::size) {
      int rank = 0;
      for (int other = 0; other < length; ++other) rank += found[other] < found[k] ? 1 : 0;
      columns[begin + rank] = found[k];
      slots[begin + rank] = static_cast<std::uint8_t>(k);
    }
  }
};

inline constexpr int short_renumbered_row = 64;
inline constexpr int longest_renumbered_row = 256;

template <class T>
struct RenumberValues {
  static constexpr int one_column_lanes = other_lanes;
  const T* from;
  const Index* old_begins;
  const Index* offsets;
  const std::uint8_t* slots;
  T* to;

  SPARSA_INLINE void operator()(Cell at) const {
    const T* row = from + old_begins[at.row];
    SPARSA_UNROLL_BY(4)
    for (Index p = offsets[at.row] + at.lane, end = offsets[at.row + 1]; p < end; p += at.lanes)
      to[p] = row[slots[p]];
  }
};

}  // namespace sparsa::kernels
