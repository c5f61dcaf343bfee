// Solving with the factors. Each front has a vector with an element for each of its lines. Going
// up the tree, its children's remainders are added into it; coming down, it takes its parent's
// answers. One team does all of a light front; a heavy one takes a stretch of pivots at a time.
#pragma once

#include "direct/numeric/kernels/products.hpp"

namespace sparsa::kernels::frontal {

/// The rows, and the columns, that a team multiplies at a time.
inline constexpr int gpu_sweep_rows = subgroup_size;
inline constexpr int gpu_sweep_columns = 8;
inline constexpr int host_sweep_rows = 512;
inline constexpr int host_sweep_columns = 64;

SPARSA_INLINE bool is_heavy(const Front& front, Index most_entries) {
  return front.large && Index{front.size()} * front.eliminated() > most_entries;
}

/// For a definite matrix, half of a solve ends or starts with the roots of the pivots. The other
/// way then only carries the vector.
enum class Ways { both, up, down };

template <class W>
struct Sweep {
  Forest forest;
  const int* line_at;
  /// The right-hand sides, which become the answers, and the fronts' vectors for each.
  W* x;
  Index rows;
  W* vectors;
  Index elements;
  /// Only without a symmetry.
  bool transposed;
  /// Whether x is conjugated before and after.
  bool conjugated;
  Ways ways;
  Index most_light_entries;
};

/// One front's part in the solve for one right-hand side.
template <class W>
struct FrontSweep {
  const Sweep<W>& sweep;
  Front front;
  FrontMatrix<W> f;
  int done;
  W* x;
  W* vectors;
  W* w;

  SPARSA_INLINE FrontSweep(const Sweep<W>& sweep, Share share)
      : sweep(sweep),
        front(sweep.forest.fronts[share.front]),
        f(front, sweep.forest.symmetry),
        done(front.eliminated()),
        x(sweep.x + share.column * sweep.rows),
        vectors(sweep.vectors + share.column * sweep.elements),
        w(vectors + front.first_element) {}

  /// The factor that each way uses, and whether it has the pivots on its diagonal.
  SPARSA_INLINE const W* rising() const { return f.panel(sweep.transposed ? 1 : 0); }
  SPARSA_INLINE const W* falling() const { return f.panel(divides_falling() ? 1 : 0); }
  SPARSA_INLINE bool divides_falling() const { return f.general() && !sweep.transposed; }
  SPARSA_INLINE bool rises() const { return sweep.ways != Ways::down; }
  SPARSA_INLINE bool falls() const { return sweep.ways != Ways::up; }

  SPARSA_INLINE static int place(const FrontMatrix<W>& of, bool by_columns, int slot) {
    return slot < of.candidates ? (by_columns ? of.columns : of.rows).place_of[slot] : slot;
  }

  /// The slot in its parent of a child's line that comes `i`th after its pivots.
  SPARSA_INLINE int slot_above(const Front& child, const Front& parent, int i) const {
    return i < child.delayed
               ? child.slot_in_parent + i
               : parent.slot_of(sweep.forest.positions[child.first_row + i - child.delayed]);
  }

  template <class Team>
  SPARSA_INLINE void gather_from_below(Team& team) const {
    SPARSA_UNROLL_BY(4)
    for (int i = team.rank(); i < f.size; i += Team::size) {
      w[place(f, sweep.transposed, i)] =
          i < front.pivots ? outside(x[sweep.line_at[front.first_step + i]]) : W{};
    }
    for (int c = front.first_child; c < front.first_child + front.children; ++c) {
      const Front child = sweep.forest.fronts[c];
      const W* __restrict passed = vectors + child.first_element + child.eliminated();
      team.sync();
      move(team, child.delayed + child.updates, w, [&](int i, int& to) {
        to = place(f, sweep.transposed, slot_above(child, front, i));
        return w[to] + passed[i];
      });
    }
    team.sync();
  }

  template <class Team>
  SPARSA_INLINE void gather_from_above(Team& team) const {
    if (front.parent >= 0) {
      const Front parent = sweep.forest.fronts[front.parent];
      const FrontMatrix<W> above(parent, f.symmetry);
      const W* answers = vectors + parent.first_element;
      move(team, f.size - done, w + done, [&](int i, int& to) {
        to = i;
        return answers[place(above, !sweep.transposed, slot_above(front, parent, i))];
      });
    }
    for (int k = team.rank(); k < done && !f.general(); k += Team::size) {
      if (k > 0 && !(f.coupling[k - 1] == W{})) continue;
      const W first = w[k];
      const W coupling = f.coupling[k];
      if (sweep.ways != Ways::both) {
        w[k] = ::sqrt(magnitude(f.inverse[k])) * first;
      } else if (coupling == W{}) {
        w[k] = f.inverse[k] * first;
      } else {
        w[k] = f.inverse[k] * first + f.mirror(coupling) * w[k + 1];
        w[k + 1] = coupling * first + f.inverse[k + 1] * w[k + 1];
      }
    }
    team.sync();
  }

  template <class Team>
  SPARSA_INLINE void scatter_answers(Team& team) const {
    move(team, front.pivots, x, [&](int i, int& to) {
      to = sweep.line_at[front.first_step + i];
      return outside(w[place(f, !sweep.transposed, i)]);
    });
  }

  /// The sum over rows [begin, end) of the falling factor's column times the values.
  template <class Group>
  SPARSA_INLINE W dot(Group& group, int column, int begin, int end, const W* values) const {
    constexpr int batch = 8;
    const W* entries = falling() + f.at(0, column);
    W sums[batch] = {};
    int i = begin + group.rank();
    for (; i + (batch - 1) * Group::size < end; i += batch * Group::size) {
      SPARSA_SIMD
      for (int e = 0; e < batch; ++e) {
        sums[e] += f.mirror(entries[i + e * Group::size]) * values[i + e * Group::size];
      }
    }
    W rest{};
    for (; i < end; i += Group::size) rest += f.mirror(entries[i]) * values[i];
    for (int e = 0; e < batch / 2; ++e) sums[e] += sums[e + batch / 2];
    return group.sum(rest + ((sums[0] + sums[2]) + (sums[1] + sums[3])));
  }

 private:
  SPARSA_INLINE W outside(W value) const { return sweep.conjugated ? conjugate(value) : value; }

  /// target[to] = value(i, to), with several loads in flight before each store.
  template <class Team, class Value>
  SPARSA_INLINE static void move(Team& team, int count, W* target, const Value& value) {
    constexpr int batch = Team::size > subgroup_size ? 8 : 1;
    for (int i = team.rank(); i < count; i += batch * Team::size) {
      int places[batch];
      W values[batch];
      SPARSA_UNROLL
      for (int e = 0; e < batch; ++e) {
        if (i + e * Team::size < count) values[e] = value(i + e * Team::size, places[e]);
      }
      SPARSA_UNROLL
      for (int e = 0; e < batch; ++e) {
        if (i + e * Team::size < count) target[places[e]] = values[e];
      }
    }
  }
};

template <class W>
struct RiseLight {
  static constexpr int lanes = subgroup_size;
  static constexpr int registers = registers_for<W>(64);
  using Scratch = NoScratch;
  Sweep<W> sweep;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Share share) const {
    const FrontSweep<W> at(sweep, share);
    if (is_heavy(at.front, sweep.most_light_entries)) return;
    at.gather_from_below(team);
    if (!at.rises()) return;
    const int done = at.done;
    const int size = at.f.size;
    W* const w = at.w;
    // Each block's triangle, and then all the rows below it at once.
    constexpr int width = Team::size == 1 ? 4 : block_width;
    for (int first = 0; first < done; first += width) {
      const int end = smaller(first + width, done);
      for (int k = first; k < end; ++k) {
        const W found = sweep.transposed ? w[k] * at.f.inverse[k] : w[k];
        const W* column = at.rising() + at.f.at(0, k);
        for (int i = k + 1 + team.rank(); i < end; i += Team::size) w[i] -= column[i] * found;
        team.sync();
        if (sweep.transposed && team.rank() == 0) w[k] = found;
      }
      team.sync();
      subtract_columns(team, w + end, at.rising() + at.f.at(end, first), w + first, size, 1,
                       size - end, end - first);
      team.sync();
    }
  }
};

template <class W>
struct FallLight {
  static constexpr int lanes = subgroup_size;
  static constexpr int registers = registers_for<W>(64);
  using Scratch = NoScratch;
  Sweep<W> sweep;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Share share) const {
    const FrontSweep<W> at(sweep, share);
    if (is_heavy(at.front, sweep.most_light_entries)) return;
    at.gather_from_above(team);
    const int done = at.falls() ? at.done : 0;
    W* const w = at.w;
    // The long sums first: they do not wait for one another, and read the factor in its order.
    for (int k = 0; k < done && done < at.f.size; ++k) {
      const W sum = at.dot(team, k, done, at.f.size, w);
      if (team.rank() == 0) w[k] -= sum;
    }
    team.sync();
    for (int k = done - 1; k >= 0; --k) {
      const W found = at.divides_falling() ? w[k] * at.f.inverse[k] : w[k];
      const W* row = at.falling() + k;
      for (int j = team.rank(); j < k; j += Team::size)
        w[j] -= at.f.mirror(row[at.f.at(0, j)]) * found;
      team.sync();
      if (at.divides_falling() && team.rank() == 0) w[k] = found;
    }
    team.sync();
    at.scatter_answers(team);
  }
};

/// Solves with the triangle of one stretch of pivots, on the way up or down.
template <class W, bool Rising>
struct SolveStretch {
  static constexpr int lanes = stretch;
  static constexpr int registers = registers_for<W>(128);
  struct Scratch {
    W answers[stretch];
  };
  Sweep<W> sweep;
  int first;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Share share) const {
    const FrontSweep<W> at(sweep, share);
    if (Rising && first == 0) at.gather_from_below(team);
    const bool divides = Rising ? sweep.transposed : at.divides_falling();
    if (Rising ? at.rises() : at.falls()) {
      solve(team, (Rising ? at.rising() : at.falling()) + at.f.at(first, first), at.f.size,
            smaller(stretch, at.done - first), divides ? at.f.inverse + first : nullptr,
            at.w + first);
    }
    if (Rising || first > 0) return;
    team.sync();
    at.scatter_answers(team);
  }

 private:
#ifdef SPARSA_GPU
  /// A lane has a row. Each subgroup in turn solves for its rows, and the others subtract those.
  template <class Team>
  SPARSA_INLINE static void solve(Team& team, const W* triangle, Index stride, int count,
                                  const W* inverses, W* values) {
    W* answers = team.template scratch<Scratch>().answers;
    const int i = team.rank();
    const int own = i / subgroup_size * subgroup_size;
    W value = i < count ? values[i] : W{};
    const W inverse = i < count && inverses != nullptr ? inverses[i] : convert<W>(1.0);
    const int turns = pieces(count, subgroup_size);
    SPARSA_UNROLL_BY(1)
    for (int turn = 0; turn < turns; ++turn) {
      const int left = (Rising ? turn : turns - 1 - turn) * subgroup_size;
      const bool waits = own < count && (Rising ? own >= left : own <= left);
      W entries[subgroup_size];
      SPARSA_UNROLL
      for (int j = 0; j < subgroup_size; ++j) {
        const bool exists = Rising ? left + j < i && i < count : i < left + j && left + j < count;
        entries[j] = exists ? triangle[i + (left + j) * stride] : W{};
      }
      if (own == left) {
        SPARSA_UNROLL
        for (int step = 0; step < subgroup_size; ++step) {
          const int k = Rising ? step : subgroup_size - 1 - step;
          value -= entries[k] * exchange(~0U, value * inverse, (i - own) ^ k);
        }
        answers[i] = value * inverse;
      }
      team.sync();
      if (!waits || own == left) continue;
      W sums[4] = {};
      SPARSA_UNROLL
      for (int j = 0; j < subgroup_size; ++j) sums[j % 4] += entries[j] * answers[left + j];
      value -= (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
    if (i < count) values[i] = answers[i];
  }
#else
  template <class Team>
  SPARSA_INLINE static void solve(Team& /*team*/, const W* triangle, Index stride, int count,
                                  const W* inverses, W* values) {
    for (int step = 0; step < count; ++step) {
      const int k = Rising ? step : count - 1 - step;
      const W found = values[k] = inverses != nullptr ? values[k] * inverses[k] : values[k];
      const int end = Rising ? count : k;
      SPARSA_SIMD
      for (int i = Rising ? k + 1 : 0; i < end; ++i) values[i] -= triangle[i + k * stride] * found;
    }
  }
#endif
};

/// Subtracts a stretch's columns from the rows below it. Each subgroup takes some of the columns.
template <class W>
struct RiseBelow {
  static constexpr int lanes = 256;
  static constexpr int registers = registers_for<W>(64);
  struct Scratch {
    W sums[host_sweep_rows];
  };
  Sweep<W> sweep;
  int first;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Share share) const {
    const FrontSweep<W> at(sweep, share);
    constexpr int rows = Team::size == 1 ? host_sweep_rows : gpu_sweep_rows;
    auto group = team.subgroup();
    constexpr int groups = Team::size / decltype(group)::size;
    constexpr int each = rows / decltype(group)::size;
    W* shared = team.template scratch<Scratch>().sums;
    const int end = smaller(first + stretch, at.done);
    for (int top = end + share.part * rows; top < at.f.size; top += share.parts * rows) {
      const int count = smaller(rows, at.f.size - top);
      const int own = smaller(each, count - group.rank() * each);
      W sums[each] = {};
      SPARSA_UNROLL_BY(16)
      for (int j = first + team.rank() / group.size; j < end; j += groups) {
        const W* entries = at.rising() + at.f.at(top + group.rank() * each, j);
        const W found = at.w[j];
        for (int e = 0; e < each && e < own; ++e) sums[e] += entries[e] * found;
      }
      for (int e = 0; e < each; ++e) shared[team.rank() * each + e] = sums[e];
      team.sync();
      for (int i = team.rank(); i < count; i += Team::size) {
        W sum = shared[i];
        for (int g = 1; g < groups; ++g) sum += shared[g * rows + i];
        at.w[top + i] -= sum;
      }
      team.sync();
    }
  }
};

template <class W>
struct FallInto {
  static constexpr int lanes = 512;
  static constexpr int registers = registers_for<W>(64);
  using Scratch = NoScratch;
  Sweep<W> sweep;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Share share) const {
    FrontSweep<W>(sweep, share).gather_from_above(team);
  }
};

/// Subtracts the answers of a stretch from the pivots before it; or, if `first` is negative, those
/// that came from the parent from all pivots.
template <class W>
struct FallBeside {
  static constexpr int lanes = gpu_sweep_columns * subgroup_size;
  static constexpr int registers = registers_for<W>(64);
  using Scratch = NoScratch;
  Sweep<W> sweep;
  int first;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Share share) const {
    const FrontSweep<W> at(sweep, share);
    constexpr int columns = Team::size == 1 ? host_sweep_columns : gpu_sweep_columns;
    auto group = team.subgroup();
    const int begin = first < 0 ? at.done : first;
    const int end = first < 0 ? at.f.size : smaller(first + stretch, at.done);
    for (int left = share.part * columns; left < begin; left += share.parts * columns) {
      for (int j = left + team.rank() / group.size; j < smaller(left + columns, begin);
           j += Team::size / group.size) {
        const W sum = at.dot(group, j, begin, end, at.w);
        if (group.rank() == 0) at.w[j] -= sum;
      }
    }
  }
};

}  // namespace sparsa::kernels::frontal
