// Assembling a front from the matrix's entries and its children's updates, in a fixed order.
#pragma once

#include "direct/numeric/kernels/products.hpp"
#include "sparse/kernels/csr.hpp"

namespace sparsa::kernels::frontal {

/// The order of elimination, and each front's update rows as steps.
struct Steps {
  const int* line_at;
  const int* step_of;
  const int* rows;

  /// Among the front's pivots and update rows.
  SPARSA_INLINE int position(const Front& front, int step) const {
    if (step < front.first_step + front.pivots) return step - front.first_step;
    return front.pivots + lower_bound(rows + front.first_row, 0, front.updates, step);
  }
};

struct InvertOrder {
  const int* line_at;
  int* step_of;

  SPARSA_INLINE void operator()(Index step) const {
    step_of[line_at[step]] = static_cast<int>(step);
  }
};

struct FindPositions {
  static constexpr int lanes = subgroup_size;
  const Front* fronts;
  Steps steps;
  int* positions;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Index which) const {
    const Front child = fronts[which];
    if (child.parent < 0) return;
    const Front parent = fronts[child.parent];
    const int* rows = steps.rows + child.first_row;
    int* found = positions + child.first_row;
    // One lane merges the two lists, unless the parent's is much the longer.
    if (Team::size == 1 && parent.updates < 8 * child.updates) {
      for (int i = 0, k = 0; i < child.updates; ++i) {
        const int own = rows[i] - parent.first_step;
        while (own >= parent.pivots && steps.rows[parent.first_row + k] < rows[i]) ++k;
        found[i] = own < parent.pivots ? own : parent.pivots + k;
      }
      return;
    }
    for (int i = team.rank(); i < child.updates; i += Team::size) {
      found[i] = steps.position(parent, rows[i]);
    }
  }
};

/// The lines that a child passes on, numbered in the order of their slots in the parent.
class PassedLines {
 public:
  SPARSA_INLINE PassedLines(const Front& child, const Front& parent, const int* positions,
                            int first_slot)
      : positions_(positions + child.first_row),
        delayed_(child.delayed),
        count_(child.delayed + child.updates),
        candidates_(child.candidates()),
        inherited_(parent.inherited),
        first_slot_(first_slot),
        own_(inherited_ > 0 ? lower_bound(positions_, 0, child.updates, parent.pivots) : count_) {}

  SPARSA_INLINE int count() const { return count_; }
  SPARSA_INLINE int slot(int line) const {
    if (line < own_) return positions_[line];
    return line < own_ + delayed_ ? first_slot_ + line - own_
                                  : positions_[line - delayed_] + inherited_;
  }
  /// In the child.
  SPARSA_INLINE int place(int line) const {
    if (line < own_) return candidates_ + line;
    return candidates_ + line - delayed_ - (line < own_ + delayed_ ? own_ : 0);
  }
  /// The first whose slot is not below this one.
  SPARSA_INLINE int first_from(int least) const {
    int begin = 0;
    for (int end = least > 0 ? count_ : 0; begin < end;) {
      const int middle = (begin + end) / 2;
      if (slot(middle) < least) {
        begin = middle + 1;
      } else {
        end = middle;
      }
    }
    return begin;
  }

 private:
  const int* positions_;
  int delayed_;
  int count_;
  int candidates_;
  int inherited_;
  int first_slot_;
  /// Those that go to the parent's own pivots.
  int own_;
};

template <class W>
struct Assembly {
  Forest forest;
  Steps steps;
  CsrRef<W> a;
  /// Without a symmetry: the transposed pattern, and where `a` stores its entries.
  PatternRef by_columns;
  const Index* column_entries;

  /// The front's columns in [begin, end), and the rows of those that are candidates.
  template <class Team>
  SPARSA_INLINE void operator()(Team& team, const Front& front, int begin, int end) const {
    const FrontMatrix<W> f = forest.matrix<W>(front);
    clear(team, f, begin, end);
    team.sync();
    for (int j = begin; j < smaller(end, front.pivots); ++j) take_entries(team, front, f, j);
    int first_slot = front.pivots;
    for (int c = front.first_child; c < front.first_child + front.children; ++c) {
      const Front& child = forest.fronts[c];
      const PassedLines lines(child, front, forest.positions, first_slot);
      const FrontMatrix<W> from = forest.matrix<W>(child);
      if (begin == 0 && team.rank() == 0) forest.fronts[c].slot_in_parent = first_slot;
      first_slot += child.delayed;
      team.sync();
      if (child.delayed == 0) {
        const auto value = [&](int i, int j) { return from.update[i + Index{j} * lines.count()]; };
        extend_add(team, f, lines, value, begin, end);
      } else {
        const auto value = [&](int i, int j) { return from.entry(lines.place(i), lines.place(j)); };
        extend_add(team, f, lines, value, begin, end);
      }
    }
  }

 private:
  /// Column j, as if it had all the front's rows.
  SPARSA_INLINE static W* column(const FrontMatrix<W>& f, int j) {
    if (j < f.candidates) return f.lower + f.at(0, j);
    return f.update + (Index{j - f.candidates} * f.updates() - f.candidates);
  }

  template <class Team>
  SPARSA_INLINE static void clear(Team& team, const FrontMatrix<W>& f, int begin, int end) {
    const auto zero = [&](W* line, int first) {
      for (int i = first + team.rank(); i < f.size; i += Team::size) line[i] = W{};
    };
    // Few long runs are quicker than many short ones, on either device.
    if (begin == 0 && end == f.size && f.size <= 2 * host_overhang) {
      const int in_panels = f.sides() * f.size * f.candidates;
      const int in_update = f.updates() * f.updates();
      for (int i = team.rank(); i < in_panels; i += Team::size) f.lower[i] = W{};
      for (int i = team.rank(); i < in_update; i += Team::size) f.update[i] = W{};
      for (int j = team.rank(); j < f.candidates; j += Team::size) {
        f.rows.put(j, j);
        f.columns.put(j, j);
      }
      return;
    }
    for (int j = begin; j < end; ++j) {
      const int top = Team::size == 1 ? larger(j - host_overhang, 0) : j;
      if (j >= f.candidates) {
        zero(column(f, j), f.general() ? f.candidates : larger(top, f.candidates));
        continue;
      }
      zero(column(f, j), top);
      if (f.general()) zero(f.upper + f.at(0, j), top);
      if (team.rank() != 0) continue;
      f.rows.put(j, j);
      f.columns.put(j, j);
    }
  }

  template <class Team>
  SPARSA_INLINE void take_entries(Team& team, const Front& front, const FrontMatrix<W>& f,
                                  int j) const {
    const int step = front.first_step + j;
    const int line = steps.line_at[step];
    for (Index k = a.begin(line) + team.rank(); k < a.end(line); k += Team::size) {
      const int other = steps.step_of[a.columns[k]];
      if (other < step) continue;
      const int slot = front.slot_of(steps.position(front, other));
      f.panel(f.general() && other > step ? 1 : 0)[f.at(slot, j)] = f.mirror(a.values[k]);
    }
    if (!f.general()) return;
    for (Index k = by_columns.begin(line) + team.rank(); k < by_columns.end(line);
         k += Team::size) {
      const int other = steps.step_of[by_columns.columns[k]];
      if (other <= step) continue;
      f.lower[f.at(front.slot_of(steps.position(front, other)), j)] = a.values[column_entries[k]];
    }
  }

  template <class Team, class Value>
  SPARSA_INLINE static void extend_add(Team& team, const FrontMatrix<W>& f,
                                       const PassedLines& lines, const Value& value, int begin,
                                       int end) {
    const int updates_from = f.general() && end > f.candidates ? lines.first_from(f.candidates) : 0;
    for (int j = lines.first_from(begin); j < lines.count(); ++j) {
      const int slot = lines.slot(j);
      if (slot >= end) return;
      const bool candidate = slot < f.candidates;
      scatter(team, column(f, slot), lines, f.general() && !candidate ? updates_from : j,
              [&](int i) { return value(i, j); });
      if (f.general() && candidate) {
        scatter(team, f.upper + f.at(0, slot), lines, j + 1, [&](int i) { return value(j, i); });
      }
    }
  }

  template <class Team, class Value>
  SPARSA_INLINE static void scatter(Team& team, W* to, const PassedLines& lines, int first,
                                    const Value& value) {
    // A GPU's lane loads several sums before it stores one, which the compiler may not do itself.
    constexpr int batch = Team::size == 1 ? 1 : 4;
    for (int i = first + team.rank(); i < lines.count(); i += batch * Team::size) {
      int slots[batch];
      W sums[batch];
      SPARSA_UNROLL
      for (int e = 0; e < batch; ++e) {
        if (i + e * Team::size >= lines.count()) continue;
        slots[e] = lines.slot(i + e * Team::size);
        sums[e] = to[slots[e]] + value(i + e * Team::size);
      }
      SPARSA_UNROLL
      for (int e = 0; e < batch; ++e) {
        if (i + e * Team::size < lines.count()) to[slots[e]] = sums[e];
      }
    }
  }
};

}  // namespace sparsa::kernels::frontal
