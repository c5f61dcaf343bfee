// LU with partial pivoting for one member of a batch, in a band that is stored by columns. Rows
// and columns are first scaled by powers of two. Each run is one step of refinement.
#pragma once

#include "batch/kernels/attempt.hpp"
#include "device/kernels/hash.hpp"

namespace sparsa::kernels {

/// Where the factors may have entries, whatever the pivots.
struct BandShape {
  /// Element (i, j) is at j * step + i + origin, of `size`.
  int step;
  int origin;
  int size;
  /// For each column, U's first row and L's last; for each row of A, its last column.
  const int* top;
  const int* bottom;
  const int* reach;
};

template <class W>
struct MemberBand {
  using Scalar = W;
  static constexpr bool factors = true;
  /// Unknown: only refinement steps estimate the error.
  static constexpr double amplification = HUGE_VAL;
  /// A row's number must fit in these bits of the key by which pivots are chosen.
  static constexpr int row_mask = 0x1fff;

  BandShape shape;
  /// A pivot that rounding alone may have left is replaced by 1 if this is set, as a zero always
  /// is. That gives a moderate answer to a consistent singular system.
  bool replaces_noise;
  /// The factors, with the pivots' reciprocals on the diagonal.
  Place band;
  Place pivots;
  Place row_scales;
  Place column_scales;
  bool small_pivot = false;
  int iterations = 0;

  template <class Team>
  SPARSA_INLINE MemberMethod prepare(const Member<W, Team>& member) {
    const MemberPattern& pattern = member.pattern;
    W* a = member.template array<W>(band);
    for (int k = member.team.rank(); k < shape.size; k += Team::size) a[k] = W{};
    equilibrate(member);
    const double* columns = member.template array<double>(column_scales);
    for (int i = member.team.rank(); i < pattern.rows; i += Team::size) {
      const double scale = member.template array<double>(row_scales)[i];
      member.each_entry(i, pattern.sources, [&](int j, W entry) {
        a[j * shape.step + i + shape.origin] = columns[j] * (scale * entry);
      });
    }
    member.team.sync();
    factor(member);
    return MemberMethod::direct;
  }

  template <class Team>
  SPARSA_INLINE MemberReason run(Member<W, Team>& member, double /*cut*/, int /*allowed*/) {
    solve(member);
    const W* z = member.template array<W>(member.task.residual);
    for (int i = member.team.rank(); i < member.pattern.rows; i += Team::size)
      member.correct(i, z[i]);
    ++iterations;
    return MemberReason::open;
  }

  /// The relative change of the trial answer if each row's terms changed by their rounding: the
  /// greater of two samples.
  template <class Team>
  SPARSA_INLINE double sensitivity(const Member<W, Team>& member) const {
    const W* trial = member.template array<W>(member.task.trial);
    W* z = member.template array<W>(member.task.residual);
    double largest_x = 0;
    double change = 0;
    SPARSA_UNROLL_BY(1)
    for (unsigned salt = 0; salt < 2; ++salt) {
      for (int i = member.team.rank(); i < member.pattern.rows; i += Team::size) {
        double terms = 0;
        member.each_entry(i, member.pattern.sources, [&](int j, W entry) {
          terms += largest_part(entry) * largest_part(trial[j]);
        });
        const double rounding = member.epsilon() / 2 * (scramble(i, salt) * 0x1p-30 - 1);
        z[i] = convert<W>(member.scale * terms * rounding);
        largest_x = larger(largest_x, largest_part(trial[i]));
      }
      solve(member);
      for (int i = member.team.rank(); i < member.pattern.rows; i += Team::size)
        change = larger(change, largest_part(z[i]));
    }
    return member.largest_of_lanes(change) / member.largest_of_lanes(largest_x);
  }

  /// Turns the member's scaled residual into the correction.
  template <class Team>
  SPARSA_INLINE void solve(const Member<W, Team>& member) const {
    Team& team = member.team;
    const int rows = member.pattern.rows;
    const W* a = member.template array<W>(band) + shape.origin;
    const short* swaps = member.template array<short>(pivots);
    W* y = member.template array<W>(member.task.residual);
    for (int i = team.rank(); i < rows; i += Team::size) {
      const double scale = member.template array<double>(row_scales)[i];
      y[i] = (member.weighted_scale / member.scale) * (scale * y[i]);
    }
    team.sync();
    for (int j = 0; j < rows; ++j) {
      const int p = swaps[j];
      const W known = y[p];
      if (p != j) {
        const W displaced = y[j];
        team.sync();
        if (team.rank() == 0) {
          y[j] = known;
          y[p] = displaced;
        }
        team.sync();
      }
      subtract(team, y, a + j * shape.step, known, j + 1, shape.bottom[j]);
    }
    // y keeps each unknown times its pivot, so that no lane writes what another still reads.
    for (int j = rows - 1; j > 0; --j) {
      const W* column = a + j * shape.step;
      subtract(team, y, column, y[j] * column[j], shape.top[j], j - 1);
    }
    for (int i = team.rank(); i < rows; i += Team::size) {
      const double scale = member.template array<double>(column_scales)[i];
      y[i] = (1 / member.weighted_scale) * (scale * (y[i] * a[i * shape.step + i]));
    }
  }

  /// y -= factor column, in rows `first` to `last`
  template <class Team>
  SPARSA_INLINE static void subtract(Team& team, W* y, const W* column, W factor, int first,
                                     int last) {
    SPARSA_UNROLL_BY(1)
    for (int i = first + team.rank(); i <= last; i += Team::size) y[i] -= column[i] * factor;
    team.sync();
  }

  /// Sinkhorn's iteration, as in direct/equilibrate.cpp, from the rows' weights.
  template <class Team>
  SPARSA_INLINE void equilibrate(const Member<W, Team>& member) const {
    constexpr int most_passes = 23;
    const MemberPattern& pattern = member.pattern;
    double* rows = member.template array<double>(row_scales);
    double* columns = member.template array<double>(column_scales);
    for (int i = member.team.rank(); i < pattern.rows; i += Team::size) {
      const double weight = member.template array<double>(member.task.weights)[i];
      rows[i] = 1 / unit_scale(weight);
      columns[i] = 1;
    }
    member.team.sync();
    bool settled = false;
    for (int pass = 0; pass < most_passes && !settled; ++pass) {
      const bool of_columns = pass % 2 == 0;
      double* own = of_columns ? columns : rows;
      const double* other = of_columns ? rows : columns;
      settled = true;
      for (int i = member.team.rank(); i < pattern.rows; i += Team::size) {
        double sum = 0;
        member.each_entry(i, of_columns ? pattern.mirrors : pattern.sources,
                          [&](int j, W entry) { sum += largest_part(entry) * other[j]; });
        if (sum == 0 || (sum * own[i] >= 0.25 && sum * own[i] < 8)) continue;
        own[i] = unit_scale(sum);
        settled = false;
      }
      member.team.sync();
      settled = member.team.all(settled);
    }
  }

  /// The row, from j down, whose entry is largest to within one per cent; of those, the first.
  template <class Team>
  SPARSA_INLINE static int pivot_row(Team& team, const W* column, int j, int last) {
    int key = 0;
    SPARSA_UNROLL_BY(1)
    for (int i = j + team.rank(); i <= last; i += Team::size) {
      key = larger(key, (upper_bits(largest_part(column[i])) & ~row_mask) | (row_mask - i));
    }
    return row_mask - (team.max(key) & row_mask);
  }

  template <class Team>
  SPARSA_INLINE void factor(const Member<W, Team>& member) {
    Team& team = member.team;
    const int rows = member.pattern.rows;
    W* a = member.template array<W>(band) + shape.origin;
    const double noise = 8 * 0x1p-52 * rows;
    const double doubtful = larger(noise, ::sqrt(double(rows)) * member.epsilon());
    // The last column that a row of U has reached so far.
    int edge = 0;
    for (int j = 0; j < rows; ++j) {
      W* column = a + j * shape.step;
      const int last = shape.bottom[j];
      const int p = pivot_row(team, column, j, last);
      const W displaced = column[j];
      const double size = largest_part(column[p]);
      small_pivot = small_pivot || size < doubtful;
      const bool replaced = size < (replaces_noise ? noise : 1e-300);
      const W inverse = replaced ? convert<W>(1.0) : reciprocal(column[p]);
      edge = larger(edge, larger(shape.reach[j], shape.reach[p]));
      team.sync();

      if (team.rank() == 0) {
        member.template array<short>(pivots)[j] = static_cast<short>(p);
        column[j] = inverse;
      }
      SPARSA_UNROLL_BY(1)
      for (int i = j + 1 + team.rank(); i <= last; i += Team::size) {
        column[i] = (i == p ? displaced : column[i]) * inverse;
      }
      SPARSA_UNROLL_BY(1)
      for (int k = j + 1 + team.rank(); p != j && k <= edge; k += Team::size) {
        W* later = a + k * shape.step;
        const W upper = later[p];
        later[p] = later[j];
        later[j] = upper;
      }
      team.sync();
      eliminate(team, a, j, last, edge);
      team.sync();
    }
  }

  /// Subtracts multiples of row j from the rows down to `last`, in the columns up to `edge`.
  template <class Team>
  SPARSA_INLINE void eliminate(Team& team, W* a, int j, int last, int edge) const {
    // Groups of lanes go down columns, several at once so that their loads overlap.
    constexpr int width = Team::size < 16 ? Team::size : 16;
    constexpr int groups = Team::size / width;
    constexpr int together = Team::size == 1 ? 1 : 4;
    const W* multipliers = a + j * shape.step;
    SPARSA_UNROLL_BY(1)
    for (int k = j + 1 + team.rank() / width; k <= edge; k += groups * together) {
      W upper[together];
      bool needed = false;
      SPARSA_UNROLL
      for (int c = 0; c < together; ++c) {
        upper[c] = k + c * groups <= edge ? a[(k + c * groups) * shape.step + j] : W{};
        needed = needed || !(upper[c] == W{});
      }
      if (!needed) continue;
      SPARSA_UNROLL_BY(1)
      for (int i = j + 1 + team.rank() % width; i <= last; i += width) {
        W old[together];
        SPARSA_UNROLL
        for (int c = 0; c < together; ++c) {
          old[c] = c == 0 || k + c * groups <= edge ? a[(k + c * groups) * shape.step + i] : W{};
        }
        const W multiplier = multipliers[i];
        SPARSA_UNROLL
        for (int c = 0; c < together; ++c) {
          if (c > 0 && k + c * groups > edge) break;
          a[(k + c * groups) * shape.step + i] = old[c] - multiplier * upper[c];
        }
      }
    }
  }
};

}  // namespace sparsa::kernels
