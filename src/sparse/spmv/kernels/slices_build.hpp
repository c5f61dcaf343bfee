// Kernels that build the sliced layout from CSR. A team takes a slice.
#pragma once

#include "sparse/kernels/csr.hpp"
#include "sparse/spmv/kernels/slices.hpp"

namespace sparsa::kernels {

/// The rows that go into slices: those longer than `long_row` count as empty.
struct SliceSource {
  PatternRef a;
  Index rows;
  int long_row;
  const int* order;

  SPARSA_INLINE int length(Index row) const {
    const int stored = a.length(row);
    return stored > long_row ? 0 : stored;
  }
};

/// The rows of one slice that this lane serves: one on a GPU, all on the CPU.
template <class Team>
struct LaneRows {
  static constexpr int count = slice_rows / Team::size;
  const Team& team;
  const int* columns;
  int row[count];
  Index begin[count];
  int length[count];
  int taken[count];

  SPARSA_INLINE LaneRows(const Team& team, const SliceSource& source, Index slice)
      : team(team), columns(source.a.columns) {
    for (int i = 0; i < count; ++i) {
      const Index slot = slice * slice_rows + lane(i);
      const bool exists = slot < source.rows;
      row[i] = !exists ? 0 : source.order != nullptr ? source.order[slot] : static_cast<int>(slot);
      begin[i] = source.a.begin(row[i]);
      length[i] = exists ? source.length(row[i]) : 0;
      taken[i] = 0;
    }
  }

  SPARSA_INLINE int lane(int i) const { return team.rank() + i * Team::size; }
  SPARSA_INLINE int column(int i, int k) const { return columns[begin[i] + k]; }

  /// Merges the rows by offset from the diagonal, a step a call. No rows are set at the end.
  SPARSA_INLINE SliceHead next_diagonal() {
    int offset[count];
    int lowest = largest_int;
    for (int i = 0; i < count; ++i) {
      offset[i] = taken[i] < length[i] ? column(i, taken[i]) - row[i] : largest_int;
      lowest = smaller(lowest, offset[i]);
    }
    lowest = team.min(lowest);
    std::uint32_t rows = 0;
    for (int i = 0; i < count; ++i) {
      if (offset[i] != lowest || lowest == largest_int) continue;
      rows |= 1U << lane(i);
      ++taken[i];
    }
    return {lowest, team.sum(rows)};
  }

  /// The lowest column among the rows' k-th entries.
  SPARSA_INLINE int lowest_column(int k) const {
    int lowest = largest_int;
    for (int i = 0; i < count; ++i) {
      if (k < length[i]) lowest = smaller(lowest, column(i, k));
    }
    return team.min(lowest);
  }
};

/// Chooses each slice's form, and counts its heads and its units of indices for the scans.
struct MeasureSlices {
  static constexpr int lanes = slice_rows;
  SliceSource source;
  Slice* slices;
  Index* head_counts;
  Index* index_counts;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index slice) const {
    LaneRows<Team> rows(team, source, slice);
    int width = 0;
    for (int i = 0; i < rows.count; ++i) width = larger(width, rows.length[i]);
    width = team.max(width);

    // An entry takes 8 bytes on a diagonal and 10 with a delta, so a quarter more diagonals pay.
    const int most_diagonals = width + width / 4;
    int diagonals = 0;
    while (diagonals <= most_diagonals && rows.next_diagonal().rows != 0) ++diagonals;

    SliceForm form = SliceForm::diagonals;
    if (diagonals <= most_diagonals) {
      width = diagonals;
    } else {
      bool narrow = true;
      for (int k = 0; k < width && narrow; ++k) {
        const int lowest = rows.lowest_column(k);
        for (int i = 0; i < rows.count; ++i) {
          if (k < rows.length[i] && rows.column(i, k) - lowest >= absent_delta) narrow = false;
        }
        narrow = team.all(narrow);
      }
      form = narrow ? SliceForm::deltas : SliceForm::columns;
    }
    if (team.rank() != 0) return;
    slices[slice] = {0, width, form, 0};
    head_counts[slice] = width;
    index_counts[slice] = Index{width} * static_cast<int>(form);
  }
};

/// Counts entries, and the padding that sorting the rows could save.
struct CountPadding {
  enum { entries, padding };
  using Totals = TotalsOf<2>;
  SliceSource source;
  const Slice* slices;

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    const Slice slice = slices[at.row / slice_rows];
    const int length = source.length(at.row);
    totals.add(entries, length);
    if (slice.form != SliceForm::diagonals) totals.add(padding, slice.width - length);
  }
};

/// Keys that put the rows of each window in order of falling length.
struct RowLengthKeys {
  static constexpr int lengths = 512;
  SliceSource source;
  /// At least `lengths`, so that keys fit.
  int window;
  int* keys;
  SPARSA_INLINE void operator()(Index row) const {
    // Long rows go first, with each other.
    const int length = smaller(source.a.length(row), lengths - 1);
    keys[row] = static_cast<int>(row / window * lengths + (lengths - 1 - length));
  }
};

struct FillSliceIndices {
  static constexpr int lanes = slice_rows;
  SliceSource source;
  const Index* head_starts;
  const Index* index_starts;
  Slice* slices;
  SliceHead* heads;
  std::uint16_t* indices;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index slice) const {
    LaneRows<Team> rows(team, source, slice);
    const int width = slices[slice].width;
    const SliceForm form = slices[slice].form;
    if (team.rank() == 0) {
      slices[slice].start = static_cast<int>(head_starts[slice]);
      slices[slice].index_start = static_cast<int>(index_starts[slice]);
    }
    std::uint16_t* deltas = indices + slice_rows * index_starts[slice];
    for (int k = 0; k < width; ++k) {
      SliceHead head{};
      if (form == SliceForm::diagonals) head = rows.next_diagonal();
      if (form == SliceForm::deltas) head.base = rows.lowest_column(k);
      if (team.rank() == 0) heads[head_starts[slice] + k] = head;
      if (form == SliceForm::diagonals) continue;
      for (int i = 0; i < rows.count; ++i) {
        const int column = k < rows.length[i] ? rows.column(i, k) : -1;
        const int place = slice_rows * k + rows.lane(i);
        if (form == SliceForm::columns) {
          reinterpret_cast<int*>(deltas)[place] = column;
        } else {
          deltas[place] = column < 0 ? absent_delta : column - head.base;
        }
      }
    }
  }
};

/// The values of CSR, as they are.
template <class T>
struct StoredEntries {
  using Stored = T;
  const T* values;
  SPARSA_INLINE const T* stored() const { return values; }
  SPARSA_INLINE T operator()(T value, int /*row*/, int /*column*/) const { return value; }
};

/// Takes the entries from a source such as that. If it has `bound_of(row, sum of squares)`, the
/// largest of those in each slice goes to its `note_bound`.
template <class T, class Source = StoredEntries<T>>
struct FillSliceValues {
  using Stored = typename Source::Stored;
  static constexpr int lanes = slice_rows;
  static constexpr int run = complex_type<T> ? 4 : 8;
  /// Long rows pass through it, so that neighbouring lanes read neighbouring values.
  struct Scratch {
    Stored tile[slice_rows][run + 1];
    Index begins[slice_rows];
    int counts[slice_rows];
  };

  SliceSource source;
  const Slice* slices;
  const SliceHead* heads;
  const std::uint16_t* indices;
  Source from;
  T* values;
  std::uint8_t* constant;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index which) const {
    constexpr int count = LaneRows<Team>::count;
    LaneRows<Team> rows(team, source, which);
    const Slice slice = slices[which];
    const SliceHead* head = heads + slice.start;
    T* to = values + Index{slice_rows} * slice.start;
    const bool staged = Team::size > 1 && slice.width > 2 * run;
    bool once = slice.form == SliceForm::diagonals;
    double squares[count] = {};

    for (int first = 0; first < slice.width; first += run) {
      if (staged) stage_runs(team, rows);
      T mine[run][count];
      for (int i = 0; i < count; ++i) {
        const Stored* next = staged ? team.template scratch<Scratch>().tile[rows.lane(i)]
                                    : from.stored() + rows.begin[i] + rows.taken[i];
        int used = 0;
        SPARSA_UNROLL
        for (int k = 0; k < run; ++k) {
          const int column =
              first + k < slice.width ? column_at(slice, first + k, rows.lane(i), rows.row[i]) : -1;
          const T value = from(column >= 0 ? next[used] : Stored{}, rows.row[i], larger(column, 0));
          mine[k][i] = column >= 0 ? value : T{};
          used += column >= 0 ? 1 : 0;
          squares[i] += squared(mine[k][i]);
        }
        rows.taken[i] += used;
      }
      SPARSA_UNROLL
      for (int k = 0; k < run; ++k) {
        const int step = first + k;
        if (step >= slice.width) break;
        if (once && store_once(team, rows, mine[k], head[step].rows, to + step)) continue;
        if (once) spread(team, rows, head, step, to);
        once = false;
        for (int i = 0; i < count; ++i) to[slice_rows * step + rows.lane(i)] = mine[k][i];
      }
    }
    if (team.rank() == 0) constant[which] = once;

    if constexpr (requires { &Source::bound_of; }) {
      int bound = 0;
      for (int i = 0; i < count; ++i) bound = larger(bound, from.bound_of(rows.row[i], squares[i]));
      bound = team.max(bound);
      if (team.rank() == 0) from.note_bound(bound);
    }
  }

 private:
  /// Or -1 for padding.
  SPARSA_INLINE int column_at(Slice slice, int step, int lane, int row) const {
    const SliceHead head = heads[slice.start + step];
    if (slice.form == SliceForm::diagonals)
      return (head.rows >> lane & 1) != 0 ? row + head.base : -1;
    const std::uint16_t* own = indices + Index{slice_rows} * slice.index_start;
    if (slice.form == SliceForm::columns)
      return reinterpret_cast<const int*>(own)[slice_rows * step + lane];
    const int delta = own[slice_rows * step + lane];
    return delta != absent_delta ? head.base + delta : -1;
  }

  /// Fills the tile with each row's next values.
  template <class Team>
  SPARSA_INLINE void stage_runs(Team& team, const LaneRows<Team>& rows) const {
    auto& scratch = team.template scratch<Scratch>();
    team.sync();
    scratch.begins[team.rank()] = rows.begin[0] + rows.taken[0];
    scratch.counts[team.rank()] = rows.length[0] - rows.taken[0];
    team.sync();
    Stored found[run];
    const int k = team.rank() % run;
    SPARSA_UNROLL
    for (int step = 0; step < run; ++step) {
      const int r = (step * Team::size + team.rank()) / run;
      found[step] = k < scratch.counts[r] ? from.stored()[scratch.begins[r] + k] : Stored{};
    }
    SPARSA_UNROLL
    for (int step = 0; step < run; ++step)
      scratch.tile[(step * Team::size + team.rank()) / run][k] = found[step];
    team.sync();
  }

  /// Stores a diagonal's value, unless it has two.
  template <class Team>
  SPARSA_INLINE static bool store_once(Team& team, const LaneRows<Team>& rows, const T* mine,
                                       std::uint32_t present, T* to) {
    T first{};
    if constexpr (Team::size == 1) {
      first = mine[lowest_bit(present)];
    } else {
      first = team.sum(team.rank() == lowest_bit(present) ? mine[0] : T{});
    }
    int others = 0;
    for (int i = 0; i < rows.count; ++i)
      others |= (present >> rows.lane(i) & 1) & (mine[i] == first ? 0 : 1);
    if (!team.all(others == 0)) return false;
    if (team.rank() == 0) *to = first;
    return true;
  }

  /// Gives each row its copy of the diagonals that were stored once. It starts from the last, since
  /// the first one's copies take the place of all.
  template <class Team>
  SPARSA_INLINE static void spread(Team& team, const LaneRows<Team>& rows, const SliceHead* head,
                                   int stored, T* to) {
    for (int k = stored - 1; k >= 0; --k) {
      team.sync();
      const T value = to[k];
      team.sync();
      for (int i = 0; i < rows.count; ++i) {
        to[slice_rows * k + rows.lane(i)] = (head[k].rows >> rows.lane(i) & 1) != 0 ? value : T{};
      }
    }
  }
};

/// The reverse, for one slot.
template <class T>
struct ReadSliceValues {
  SliceSource source;
  const Slice* slices;
  const SliceHead* heads;
  const T* values;
  const std::uint8_t* constant;
  T* to;

  SPARSA_INLINE void operator()(Index slot) const {
    const Index row = source.order != nullptr ? source.order[slot] : slot;
    const Slice slice = slices[slot / slice_rows];
    const bool once = constant[slot / slice_rows] != 0;
    const auto lane = static_cast<int>(slot % slice_rows);
    const T* from = values + Index{slice_rows} * slice.start;
    Index p = source.a.begin(row);
    for (int k = 0; p < source.a.end(row); ++k) {
      if (slice.form != SliceForm::diagonals || (heads[slice.start + k].rows >> lane & 1) != 0) {
        to[p++] = from[once ? k : slice_rows * k + lane];
      }
    }
  }
};

}  // namespace sparsa::kernels
