// Extended+i interpolation (De Sterck, Falgout, Nolting and Yang, 2008), cut to a few entries a
// row.
//
// A fine node takes from the coarse nodes that it, or a strong fine neighbour, depends on. Each
// such neighbour's entry is distributed among those and the node itself; other entries join the
// diagonal.
#pragma once

#include "device/kernels/hash.hpp"
#include "precond/amg/coarsening/kernels/strength.hpp"

namespace sparsa::kernels {

/// The entries that a row of P keeps.
inline constexpr int kept_weights = 4;

template <class T, int Lanes>
struct InterpolateRows {
  static constexpr int lanes = Lanes;
  static constexpr int slot_bits = Lanes > 8 ? 7 : 6;
  static constexpr int slots = 1 << slot_bits;
  /// Sources past this many are passed over.
  static constexpr int room = 48;
  /// A longer row (a hub) is searched only this far for sources, and is not distributed.
  static constexpr int longest = 1024;
  struct Scratch {
    T sums[slots];
    int sources[slots];
    /// The slots that have a source, in an order that varies.
    std::uint8_t used[slots];
    int count;
  };
  CsrRef<T> a;
  const std::uint8_t* levels;
  const int* numbers;
  const double* scale;
  /// Each row's length, and its entries at a stride of `kept_weights`.
  Index* lengths;
  int* columns;
  T* weights;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index i) const {
    if (numbers[i] >= 0) {
      if (team.rank() != 0) return;
      lengths[i] = 1;
      columns[i * kept_weights] = numbers[i];
      weights[i * kept_weights] = convert<T>(1.0);
      return;
    }
    auto& table = team.template scratch<Scratch>();
    for (int k = team.rank(); k < slots; k += Team::size) table.sources[k] = -1;
    if (team.rank() == 0) table.count = 0;
    team.sync();
    int count = add_sources(team, table, i, 0);
    each_fine_neighbour(i, [&](Index, int k) { count = add_sources(team, table, k, count); });

    T diagonal{};
    T total{};
    for (Index p = a.begin(i) + team.rank(); p < a.end(i); p += Team::size) {
      const int j = a.columns[p];
      const int slot = find(table, j);
      if (slot >= 0) {
        table.sums[slot] = a.values[p];
        total += a.values[p];
      } else if (!dealt_out(p, p - a.begin(i)) && !pinned(j, i)) {
        diagonal += a.values[p];
      }
    }
    each_fine_neighbour(i, [&](Index p, int k) {
      deal_out(team, table, static_cast<int>(i), k, a.values[p], diagonal, total);
    });
    team.sync();
    keep_largest(team, table, count, i, team.sum(diagonal), team.sum(total));
  }

 private:
  /// The error is taken as zero at a neighbour that depends on no other, such as a Dirichlet row.
  SPARSA_INLINE bool pinned(int j, Index i) const { return j != i && numbers[j] < -1; }

  SPARSA_INLINE bool dealt_out(Index p, Index place) const {
    const int k = a.columns[p];
    return levels[p] != 0 && numbers[k] < 0 && place < longest && a.length(k) <= longest;
  }

  template <class Visit>
  SPARSA_INLINE void each_fine_neighbour(Index i, Visit visit) const {
    const Index begin = a.begin(i);
    for (Index p = begin, end = smaller(a.end(i), begin + longest); p < end; ++p) {
      if (dealt_out(p, p - begin)) visit(p, a.columns[p]);
    }
  }

  SPARSA_INLINE static int home(int node) {
    return static_cast<int>(static_cast<unsigned>(node) * 2654435761U >> (32 - slot_bits));
  }

  SPARSA_INLINE static int find(const Scratch& table, int node) {
    int slot = home(node);
    while (table.sources[slot] != node && table.sources[slot] >= 0) slot = (slot + 1) % slots;
    return table.sources[slot] == node ? slot : -1;
  }

  /// Adds the coarse nodes that `row` depends on. Returns the new count.
  template <class Team>
  SPARSA_INLINE int add_sources(const Team& team, Scratch& table, Index row, int count) const {
    static_assert(room + lanes < slots);
    const Index end = smaller(a.end(row), a.begin(row) + longest);
    for (Index first = a.begin(row); first < end && count < room; first += lanes) {
      int added = 0;
      for (Index p = first + team.rank(); p < smaller(end, first + lanes); p += Team::size) {
        const int node = a.columns[p];
        if (levels[p] == 0 || numbers[node] < 0) continue;
        int slot = home(node);
        int seen = claim(table.sources + slot, node);
        while (seen >= 0 && seen != node) {
          slot = (slot + 1) % slots;
          seen = claim(table.sources + slot, node);
        }
        if (seen >= 0) continue;
        table.sums[slot] = T{};
        table.used[Team::size > 1 ? atomic_add(&table.count, 1) : count + added] =
            static_cast<std::uint8_t>(slot);
        ++added;
      }
      count += team.sum(added);
    }
    team.sync();
    return count;
  }

  SPARSA_INLINE static int claim(int* slot, int node) {
#ifdef SPARSA_GPU
    return atomic_cas(slot, -1, node);
#else
    const int seen = *slot;
    if (seen < 0) *slot = node;
    return seen;
#endif
  }

  /// Shares a_ik in proportion to row k's entries that oppose its diagonal.
  template <class Team>
  SPARSA_INLINE void deal_out(const Team& team, Scratch& table, int i, int k, T entry, T& diagonal,
                              T& total) const {
    const double sign = scale[k];
    const auto each_share = [&](auto visit) {
      for (Index q = a.begin(k) + team.rank(), end = a.end(k); q < end; q += Team::size) {
        const T value = a.values[q];
        const int l = a.columns[q];
        if (!(sign * real_part(value) < 0)) continue;
        const int slot = find(table, l);
        if (slot >= 0 || l == i) visit(slot, value);
      }
    };
    T sum{};
    each_share([&](int, T value) { sum += value; });
    sum = team.sum(sum);
    if (sum == T{}) {
      if (team.rank() == 0) diagonal += entry;
      return;
    }
    const T factor = entry * reciprocal(sum);
    team.sync();
    each_share([&](int slot, T value) {
      if (slot >= 0) table.sums[slot] += factor * value;
      (slot >= 0 ? total : diagonal) += factor * value;
    });
  }

  /// Keeps the largest weights, scaled to the sum of all. Ties go by a hash, not by the table's
  /// order, which varies.
  template <class Team>
  SPARSA_INLINE void keep_largest(const Team& team, Scratch& table, int found, Index i, T diagonal,
                                  T total) const {
    constexpr int negligible = 8;
    int sources[kept_weights];
    T sums[kept_weights];
    T kept_total{};
    int count = 0;
    int least = 1;
    // Sizes are compared in steps of 2^-20 of the diagonal, so that rounding decides no tie.
    const double unit = magnitude(diagonal) > 0 ? 0x1p20 / magnitude(diagonal) : 0;
    SPARSA_UNROLL
    for (int n = 0; n < kept_weights; ++n) {
      sources[n] = largest_int;
      sums[n] = T{};
      int size = 0;
      int tie = 0;
      int place = 0;
      for (int item = team.rank(); item < found; item += Team::size) {
        const int k = table.used[item];
        const auto its_size = static_cast<int>(smaller(unit * magnitude(table.sums[k]) + 0.5, 1e9));
        const auto its_tie = static_cast<int>(scramble(table.sources[k], static_cast<unsigned>(i)));
        if (its_size < size || (its_size == size && its_tie < tie)) continue;
        size = its_size;
        tie = its_tie;
        place = k;
      }
      const int best_size = team.max(size);
      if (best_size < least) continue;
      if (n == 0) least = larger(1, best_size / negligible);
      const int best_tie = team.max(size == best_size ? tie : -1);
      place = team.max(size == best_size && tie == best_tie ? place : -1);
      sources[n] = numbers[table.sources[place]];
      sums[n] = table.sums[place];
      kept_total += sums[n];
      ++count;
      team.sync();
      if (team.rank() == 0) table.sums[place] = T{};
      team.sync();
    }
    if (team.rank() != 0) return;
    lengths[i] = count;
    if (count == 0) return;
    // Where the kept weights nearly cancel, restoring the sum would blow them up.
    const bool restored = 4 * magnitude(kept_total) > magnitude(total);
    const T factor =
        -reciprocal(diagonal) * (restored ? total * reciprocal(kept_total) : convert<T>(1.0));
    SPARSA_UNROLL
    for (int n = 0; n < kept_weights; ++n) {
      int rank = 0;
      SPARSA_UNROLL
      for (const int other : sources) rank += other < sources[n] ? 1 : 0;
      if (sources[n] == largest_int) continue;
      columns[i * kept_weights + rank] = sources[n];
      weights[i * kept_weights + rank] = factor * sums[n];
    }
  }
};

template <class T>
struct PackInterpolation {
  const Index* offsets;
  const int* spaced_columns;
  const T* spaced_weights;
  int* columns;
  T* weights;

  SPARSA_INLINE void operator()(Index i) const {
    const Index row = i / kept_weights;
    const Index place = offsets[row] + i % kept_weights;
    if (place >= offsets[row + 1]) return;
    columns[place] = spaced_columns[i];
    weights[place] = spaced_weights[i];
  }
};

}  // namespace sparsa::kernels
