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

template <class T>
struct FillSliceValues {
  static constexpr int lanes = slice_rows;
  SliceSource source;
  const Slice* slices;
  const SliceHead* heads;
  const T* from;
  T* values;
  std::uint8_t* constant;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index which) const {
    LaneRows<Team> rows(team, source, which);
    const Slice slice = slices[which];
    const bool diagonals = slice.form == SliceForm::diagonals;
    T* to = values + Index{slice_rows} * slice.start;
    const bool once = diagonals && store_once(team, rows, slice, to);
    if (team.rank() == 0) constant[which] = once;
    if (once) return;
    team.sync();
    for (int i = 0; i < rows.count; ++i) {
      int taken = 0;
      for (int k = 0; k < slice.width; ++k) {
        const bool present =
            diagonals ? (heads[slice.start + k].rows >> rows.lane(i) & 1) != 0 : k < rows.length[i];
        to[slice_rows * k + rows.lane(i)] = present ? from[rows.begin[i] + taken++] : T{};
      }
    }
  }

 private:
  /// Stores one value for each diagonal, and gives up at the first that has two.
  template <class Team>
  SPARSA_INLINE bool store_once(Team& team, LaneRows<Team>& rows, Slice slice, T* to) const {
    for (int k = 0; k < slice.width; ++k) {
      const std::uint32_t present = heads[slice.start + k].rows;
      const std::uint32_t first_row = present & (0U - present);
      T mine[LaneRows<Team>::count] = {};
      T first{};
      for (int i = 0; i < rows.count; ++i) {
        if ((present >> rows.lane(i) & 1) != 0) mine[i] = from[rows.begin[i] + rows.taken[i]++];
        if (first_row == 1U << rows.lane(i)) first = mine[i];
      }
      first = team.sum(first);
      bool same = true;
      for (int i = 0; i < rows.count; ++i) {
        if ((present >> rows.lane(i) & 1) != 0 && !(mine[i] == first)) same = false;
      }
      if (!team.all(same)) return false;
      if (team.rank() == 0) to[k] = first;
    }
    return true;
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
