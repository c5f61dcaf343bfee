// What the kernels of C = A B share: the bins, and two ways to walk a row's products.
//
// Short rows take one lane each. Longer ones take a team, whose lanes deal out the products of a
// batch of A's entries evenly, however long or short the rows of B that those entries name.
#pragma once

#include "sparse/kernels/csr.hpp"
#include "sparse/kernels/few_keys.hpp"

namespace sparsa::kernels {

/// How a row's pattern is found. A row tries each in turn, until one has room for it.
enum class Bin : std::uint8_t { lane, small_table, medium_table, large_table, bitmap };

/// Where a bin records its rows, and hands on those that it has no room for.
struct BinLedger {
  Index* lengths;
  Bin* bins;
  int* passed_on;
  int* passed_on_count;

  SPARSA_INLINE void accept(Index row, Bin bin, int length) const {
    lengths[row] = length;
    bins[row] = bin;
  }
  SPARSA_INLINE void pass_on(Index row) const {
    bins[row] = Bin::bitmap;
    passed_on[atomic_add(passed_on_count, 1)] = static_cast<int>(row);
  }
};

/// A team of this many lanes takes as many short rows.
inline constexpr int short_rows = 32;
/// The entries in C that a short row may have. A lane's time grows with its room, so each product
/// takes the least that nearly all of its rows fit.
inline constexpr int short_rooms[] = {12, 16, 24, 32};
inline constexpr int short_length = short_rooms[sizeof(short_rooms) / sizeof(int) - 1];

/// Calls visit(lane, k) for each k below lengths[lane], with a group of lanes on neighbouring k.
template <int Group, class Team, class Visit>
SPARSA_INLINE void across_tile(const Team& team, const int* lengths, Visit visit) {
  for (int i = team.rank(); i < Team::size * Group; i += Team::size) {
    const int lane = i / Group;
    for (int k = i % Group; k < lengths[lane]; k += Group) visit(lane, k);
  }
}

/// Calls visit(p, q, count) for batches of a row's products: A's entry p, and up to `Batch` of the
/// `count` that B's row has from q on. It looks two entries ahead, for a lane has no others to hide
/// its waits. Stops on false.
template <int Batch, class Visit>
SPARSA_INLINE bool each_batch(PatternRef a, PatternRef b, Index row, Visit visit) {
  const Index first = a.begin(row);
  const int entries = a.length(row);
  if (entries == 0) return true;
  const int* middles = a.columns + first;
  Index next = b.begin(middles[0]);
  Index next_end = b.end(middles[0]);
  int after = middles[smaller(1, entries - 1)];
  for (int e = 0; e < entries; ++e) {
    Index q = next;
    auto left = static_cast<int>(next_end - next);
    next = b.begin(after);
    next_end = b.end(after);
    after = middles[smaller(e + 2, entries - 1)];
    for (; left > 0; left -= Batch, q += Batch) {
      if (!visit(first + e, q, left)) return false;
    }
  }
  return true;
}

/// The place of `key` among `Size` sorted keys, a power of two, that are padded with largest_int.
template <int Size>
SPARSA_INLINE int place_among(const int* keys, int key) {
  int place = 0;
  SPARSA_UNROLL
  for (int step = Size / 2; step > 0; step /= 2) place += keys[place + step - 1] < key ? step : 0;
  return place;
}

/// A batch of A's entries, one for each of a GPU team's lanes.
template <int Size>
struct ProductBatch {
  /// Product t belongs to the first entry e with t < ends[e], and is B's entry shifts[e] + t.
  Index shifts[Size];
  int ends[Size];

  /// Takes as many of the entries from `first` to `last` as fit, but at least one, each with the
  /// part of its row of B whose columns lie in [low, high]. Returns how many it took.
  template <class Team>
  SPARSA_INLINE int load(const Team& team, PatternRef a, PatternRef b, Index first, Index last,
                         int low = 0, int high = largest_int) {
    int count = static_cast<int>(smaller(last - first, Index{Size}));
    Index begin = 0;
    int length = 0;
    const auto measure = [&](int e) {
      const int row = a.columns[first + e];
      begin = b.begin(row);
      length = b.length(row);
      const int* columns = b.columns + begin;
      if (high < largest_int) length = lower_bound(columns, 0, length, high + 1);
      const int skipped = low > 0 ? lower_bound(columns, 0, length, low) : 0;
      begin += skipped;
      length -= skipped;
    };
    constexpr int longest_shared = largest_int / Size - 1;
    team.sync();
    if constexpr (Team::size == 1) {
      for (int e = 0; e < count; ++e) {
        measure(e);
        if (e > 0 && length > longest_shared) return e;
        const int before = e > 0 ? ends[e - 1] : 0;
        shifts[e] = begin - before;
        ends[e] = before + length;
        if (length > longest_shared) return 1;
      }
    } else {
      static_assert(Team::size == Size);
      if (team.rank() < count) measure(team.rank());
      if (!team.all(length <= longest_shared)) count = 1;
      if (team.rank() >= count) length = 0;
      const int before = team.sum_before(length);
      shifts[team.rank()] = begin - before;
      ends[team.rank()] = before + length;
      team.sync();
    }
    return count;
  }

  /// Moves `entry` on to the one that product t belongs to.
  SPARSA_INLINE Index locate(unsigned t, int& entry) const {
    while (static_cast<unsigned>(ends[entry]) <= t) ++entry;
    return shifts[entry] + t;
  }

  /// Calls visit(column) for this lane's share of the products.
  template <class Team, class Visit>
  SPARSA_INLINE void each_column(const Team& team, PatternRef b, int count, Visit visit) const {
    const auto products = static_cast<unsigned>(ends[count - 1]);
    int entry = 0;
    for (unsigned t = team.rank(); t < products; t += Team::size)
      visit(b.columns[locate(t, entry)]);
  }
};

}  // namespace sparsa::kernels
