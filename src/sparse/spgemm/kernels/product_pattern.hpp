// Kernels that find the pattern of C = A B, one for each bin.
#pragma once

#include "sparse/spgemm/kernels/product_rows.hpp"

namespace sparsa::kernels {

/// Where a kernel puts each row's sorted columns: at the row's offset in C if `offsets` is set,
/// else at a fixed stride by its place in the bin's list. Nowhere if `columns` is null.
struct ColumnSink {
  int* columns;
  const Index* offsets;
  int stride;

  SPARSA_INLINE int* of(Index item, Index row) const {
    return columns + (offsets != nullptr ? offsets[row] : item * stride);
  }
};

template <int Room>
struct ShortRowPattern {
  static constexpr int lanes = short_rows;
  /// With more batches of products, one lane would hold up the other 31.
  static constexpr int most_batches = 160;
  struct Scratch {
    /// An odd stride avoids conflicts between the banks of shared memory.
    int keys[short_rows][Room + 1];
    int lengths[short_rows];
  };
  PatternRef a;
  PatternRef b;
  Index rows;
  BinLedger ledger;
  ColumnSink sink;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index tile) const {
    auto& scratch = team.template scratch<Scratch>();
    for (Index top = tile * short_rows; top < (tile + 1) * short_rows; top += Team::size) {
      const Index row = top + team.rank();
      FewKeys<Room> found;
      const bool fits = row >= rows || gather(row, found);
      if (!fits) found.count = 0;
      found.sort();
      SPARSA_UNROLL
      for (int k = 0; k < Room; ++k) scratch.keys[team.rank()][k] = found.keys[k];
      scratch.lengths[team.rank()] = found.count;
      if (!fits) {
        ledger.pass_on(row);
      } else if (row < rows) {
        ledger.accept(row, Bin::lane, found.count);
      }
      team.sync();
      across_tile<8>(team, scratch.lengths,
                     [&](int r, int k) { sink.of(top + r, 0)[k] = scratch.keys[r][k]; });
    }
  }

 private:
  SPARSA_INLINE bool gather(Index row, FewKeys<Room>& found) const {
    constexpr int batch = 4;
    if (a.length(row) > most_batches) return false;
    int batches = 0;
    return each_batch<batch>(a, b, row, [&](Index /*p*/, Index q, int count) {
      const int* from = b.columns + q;
      int columns[batch];
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) columns[k] = k < count ? from[k] : -1;
      SPARSA_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (k < count) found.insert(columns[k]);
      }
      return found.count <= sink.stride && ++batches <= most_batches;
    });
  }
};

/// Sorts `count` distinct keys, with room for the next power of two, into `sorted`.
template <class Team>
SPARSA_INLINE void sort_keys(const Team& team, int* keys, int count, int* sorted) {
  if (count <= 96) {
    for (int i = team.rank(); i < count; i += Team::size) {
      const int key = keys[i];
      int rank = 0;
      SPARSA_UNROLL_BY(8)
      for (int j = 0; j < count; ++j) rank += keys[j] < key ? 1 : 0;
      sorted[rank] = key;
    }
    return;
  }
  // Batcher's bitonic network.
  int size = 128;
  while (size < count) size *= 2;
  for (int i = count + team.rank(); i < size; i += Team::size) keys[i] = largest_int;
  for (int run = 2; run <= size; run *= 2) {
    for (int gap = run / 2; gap > 0; gap /= 2) {
      team.sync();
      for (int pair = team.rank(); pair < size / 2; pair += Team::size) {
        const int i = 2 * pair - (pair & (gap - 1));
        const int left = keys[i];
        const int right = keys[i + gap];
        if ((left > right) != ((i & run) == 0)) continue;
        keys[i] = right;
        keys[i + gap] = left;
      }
    }
  }
  team.sync();
  for (int i = team.rank(); i < count; i += Team::size) sorted[i] = keys[i];
}

/// A team gathers a row's columns in a hash table that it keeps at most half full.
template <Bin Which, int Lanes, int Bits>
struct TableRowPattern {
  static constexpr int lanes = Lanes;
  static constexpr int slots = 1 << Bits;
  static constexpr int room = slots / 2;
  struct Scratch {
    alignas(16) int keys[room];
    int table[slots];
    ProductBatch<Lanes> batch;
    int length;
  };
  PatternRef a;
  PatternRef b;
  const int* rows;
  BinLedger ledger;
  ColumnSink sink;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index item) const {
    const int row = rows[item];
    const bool counting = sink.offsets == nullptr;
    if (!counting && ledger.bins[row] != Which) return;
    auto& scratch = team.template scratch<Scratch>();
    for (int i = team.rank(); i < slots; i += Team::size) scratch.table[i] = -1;
    if (team.rank() == 0) scratch.length = 0;

    bool fits = true;
    for (Index first = a.begin(row), last = a.end(row); fits && first < last;) {
      const int count = scratch.batch.load(team, a, b, first, last);
      fits = insert_batch(team, scratch, count);
      first += count;
    }
    team.sync();
    if (counting && sink.columns != nullptr && scratch.length > sink.stride) fits = false;
    if (counting && team.rank() == 0) {
      if (fits) {
        ledger.accept(row, Which, scratch.length);
      } else {
        ledger.pass_on(row);
      }
    }
    if (fits && sink.columns != nullptr) {
      sort_keys(team, scratch.keys, scratch.length, sink.of(item, row));
    }
  }

 private:
  SPARSA_INLINE static unsigned home_of(int column) {
    return static_cast<unsigned>(column) * 2654435761U >> (32 - Bits);
  }

  /// Most columns are in the table already, and a read costs far less than an atomic operation.
  template <class Team>
  SPARSA_INLINE bool insert_batch(const Team& team, Scratch& scratch, int count) const {
    constexpr int ahead = 4;
    const auto products = static_cast<unsigned>(scratch.batch.ends[count - 1]);
    int entry = 0;
    bool fits = true;
    for (unsigned first = 0; fits && first < products; first += ahead * Team::size) {
      int columns[ahead];
      SPARSA_UNROLL
      for (int k = 0; k < ahead; ++k) {
        const unsigned t = first + k * Team::size + team.rank();
        columns[k] = t < products ? b.columns[scratch.batch.locate(t, entry)] : -1;
      }
      SPARSA_UNROLL
      for (int k = 0; k < ahead; ++k) {
        const bool known = columns[k] < 0 || scratch.table[home_of(columns[k])] == columns[k];
        team.sync();
        if (fits && !known) fits = insert(scratch, columns[k]);
        team.sync();
      }
      fits = team.all(fits);
    }
    return fits;
  }

  /// False if the row has outgrown the table. Each lane adds at most one key past `room`, so a
  /// free slot always remains.
  SPARSA_INLINE static bool insert(Scratch& scratch, int column) {
    static_assert(room + Lanes < slots);
    unsigned slot = home_of(column);
    int seen = atomic_cas(scratch.table + slot, -1, column);
    while (seen != -1 && seen != column) {
      slot = (slot + 1) % slots;
      seen = atomic_cas(scratch.table + slot, -1, column);
    }
    if (seen == column) return true;
    const int place = atomic_add(&scratch.length, 1);
    if (place < room) scratch.keys[place] = column;
    return place < room;
  }
};

using SmallTablePattern = TableRowPattern<Bin::small_table, subgroup_size, 8>;
using MediumTablePattern = TableRowPattern<Bin::medium_table, subgroup_size, 10>;
using LargeTablePattern = TableRowPattern<Bin::large_table, 256, 13>;

/// A team marks a row's columns in a bitmap, a window of columns at a time. Any row fits.
struct BitmapRowPattern {
  static constexpr int lanes = 256;
  static constexpr int words = 8192;
  static constexpr int window = 32 * words;
  struct Scratch {
    unsigned bits[words];
    ProductBatch<lanes> batch;
  };
  PatternRef a;
  PatternRef b;
  int cols;
  const int* rows;
  BinLedger ledger;
  ColumnSink sink;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index item) const {
    const int row = rows[item];
    auto& scratch = team.template scratch<Scratch>();
    int* columns = sink.columns != nullptr ? sink.of(item, row) : nullptr;
    int length = 0;
    for (int low = 0; low < cols;) {
      const int width = smaller(cols - low, int{window});
      const int used = (width + 31) / 32;
      const int high = low + width < cols ? low + width - 1 : largest_int;
      team.sync();
      for (int i = team.rank(); i < used; i += Team::size) scratch.bits[i] = 0;
      for (Index first = a.begin(row), last = a.end(row); first < last;) {
        const int count = scratch.batch.load(team, a, b, first, last, low, high);
        scratch.batch.each_column(team, b, count, [&](int column) {
          atomic_or(scratch.bits + (column - low) / 32, 1U << (column - low) % 32);
        });
        first += count;
      }
      team.sync();
      length += collect(team, scratch.bits, used, low, columns ? columns + length : nullptr);
      low = high < largest_int ? next_column(team, row, high + 1) : cols;
    }
    if (columns == nullptr && team.rank() == 0) ledger.accept(row, Bin::bitmap, length);
  }

 private:
  template <class Team>
  SPARSA_INLINE static int collect(const Team& team, const unsigned* bits, int used, int low,
                                   int* columns) {
    const int share = (used + Team::size - 1) / Team::size | 1;
    const int begin = smaller(used, team.rank() * share);
    const int end = smaller(used, begin + share);
    int mine = 0;
    for (int i = begin; i < end; ++i) mine += count_bits(bits[i]);
    if (columns != nullptr) {
      columns += team.sum_before(mine);
      for (int i = begin; i < end; ++i) {
        for (unsigned word = bits[i]; word != 0; word &= word - 1) {
          *columns++ = low + 32 * i + lowest_bit(word);
        }
      }
    }
    return team.sum(mine);
  }

  /// The row's lowest column from `from` on, so that empty windows are skipped.
  template <class Team>
  SPARSA_INLINE int next_column(const Team& team, int row, int from) const {
    int lowest = largest_int;
    for (Index p = a.begin(row) + team.rank(); p < a.end(row); p += Team::size) {
      const Index end = b.end(a.columns[p]);
      const Index q = lower_bound(b.columns, b.begin(a.columns[p]), end, from);
      if (q < end) lowest = smaller(lowest, b.columns[q]);
    }
    return team.min(lowest);
  }
};

/// Every `step`-th row.
struct ListRows {
  int step;
  int* rows;
  SPARSA_INLINE void operator()(Index i) const { rows[i] = static_cast<int>(i) * step; }
};

/// Of the listed rows, which the small table has counted, those that fit each of the short rooms;
/// and the length of the longest.
struct CountShortRows {
  static constexpr int rooms = sizeof(short_rooms) / sizeof(int);
  using Totals = TotalsOf<rooms, 1>;
  const int* rows;
  BinLedger ledger;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const int row = rows[at.row];
    const Index length = ledger.bins[row] == Bin::small_table ? ledger.lengths[row] : largest_int;
    count_from<0>(length, totals);
    totals.raise(rooms, static_cast<double>(length));
  }

 private:
  template <int Which>
  SPARSA_INLINE static void count_from(Index length, Totals& totals) {
    constexpr int room = short_rooms[Which];
    totals.add(Which, length <= room ? 1 : 0);
    if constexpr (Which + 1 < rooms) count_from<Which + 1>(length, totals);
  }
};

/// Moves the columns that a bin has stashed to their place in C.
struct PlaceColumns {
  static constexpr int one_column_lanes = other_lanes;
  /// Null for all rows.
  const int* rows;
  const Bin* bins;
  Bin bin;
  ColumnSink stash;
  const Index* offsets;
  int* columns;

  SPARSA_INLINE void operator()(Cell at) const {
    const Index row = rows != nullptr ? rows[at.row] : at.row;
    const Index begin = offsets[row];
    const int length = bins[row] == bin ? static_cast<int>(offsets[row + 1] - begin) : 0;
    const int* from = stash.of(at.row, row);
    for (int k = at.lane; k < length; k += at.lanes) columns[begin + k] = from[k];
  }
};

}  // namespace sparsa::kernels
