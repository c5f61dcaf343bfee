// One block of a large front's pivots, in three launches. The block is factored on trust, with
// pivots from its diagonal part alone, in the front's spare columns. If L then passes the threshold
// it is kept. If not, the front is unharmed, and one team searches all candidates instead.
#pragma once

#include "direct/numeric/kernels/factor.hpp"

namespace sparsa::kernels::frontal {

/// The rows that a team takes at a time.
inline constexpr int gpu_strip = 128;
template <class Team>
inline constexpr int strip = Team::size == 1 ? host_tile : gpu_strip;

/// The block's columns (side 0) or transposed rows (side 1), with the front's stride.
template <class W>
SPARSA_INLINE W* spare_block(const FrontMatrix<W>& f, int side) {
  return f.spare + f.at(0, side * smaller(f.candidates, block_width));
}

/// A block's diagonal part, in scratch.
template <class W>
struct DiagonalPart {
  W panels[2][block_width * block_width];
  W spare[2 * block_width];
  W inverse[2 * block_width];
  int lists[4][block_width];

  SPARSA_INLINE FrontMatrix<W> as_front(Symmetry symmetry, int width) {
    FrontMatrix<W> block{};
    block.symmetry = symmetry;
    block.size = block.candidates = width;
    block.lower = panels[0];
    block.upper = panels[1];
    block.spare = spare;
    block.inverse = inverse;
    block.coupling = inverse + block_width;
    block.rows = {lists[0], lists[1]};
    block.columns = {lists[block.general() ? 2 : 0], lists[block.general() ? 3 : 1]};
    return block;
  }
};

/// Calls visit(i, j) for each entry of a square from row and column `first` on.
template <class Team, class Visit>
SPARSA_INLINE void each_of_square(Team& team, int first, int width, const Visit& visit) {
  if constexpr (Team::size == 1) {
    for (int j = first; j < width; ++j) {
      for (int i = first; i < width; ++i) visit(i, j);
    }
  } else {
    const int i = team.rank() % block_width;
    SPARSA_UNROLL
    for (int turn = 0; turn < block_width * block_width / Team::size; ++turn) {
      const int j = (team.rank() + turn * Team::size) / block_width;
      if (smaller(i, j) >= first && larger(i, j) < width) visit(i, j);
    }
  }
}

/// Brings the block up to date, and factors its diagonal part.
template <class W>
struct StartBlock {
  using Tiles = Tile<W, gpu_strip, block_width>;
  static constexpr int lanes = gpu_strip;
  static constexpr int registers = registers_for<W>(128);
  struct Scratch {
    /// The diagonal part, up to date and with both its triangles.
    W square[block_width * block_width];
    union {
      typename Tiles::Scratch staged;
      DiagonalPart<W> part;
    };
  };
  Elimination job;
  /// Whether all earlier pivots have been applied.
  bool opens_panel;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Share share) const {
    const FrontMatrix<W> f = job.forest.matrix<W>(job.forest.fronts[share.front]);
    const PivotSearch search = f.progress->search;
    const int start = search.done;
    const int applied = opens_panel ? start : f.progress->applied;
    const int width = search.stuck ? 0 : smaller(block_width, f.candidates - start);
    const bool stale = width > 0 && start > applied;
    const int strips = stale ? pieces(f.size - start - width, strip<Team>) : 0;
    auto& held = team.template scratch<Scratch>();
    for (int t = share.part; t <= strips * f.sides(); t += share.parts) {
      const int side = t > strips ? 1 : 0;
      Product<W> product = candidates_update(f, side, applied, start);
      product.diagonal = largest_int;
      if (t == 0) {
        each_of_square(team, 0, width, [&](int i, int j) {
          held.square[i + j * width] = i >= j || f.general() ? f.stored(start + i, start + j) : W{};
        });
        team.sync();
        product = product.tile(0, 0, width, width);
        product.given = product.result = held.square;
        product.result_stride = width;
      } else {
        product.result = spare_block(f, side) + start;
        product =
            product.tile(width + (t - 1 - side * strips) * strip<Team>, 0, strip<Team>, width);
      }
      if (stale) Tiles::subtract(team, held.staged, product);
      if (t == 0) factor_diagonal(team, f, held, start, width);
    }
  }

 private:
  template <class Team>
  SPARSA_INLINE void factor_diagonal(Team& team, const FrontMatrix<W>& f, Scratch& held, int start,
                                     int width) const {
    const FrontMatrix<W> block = held.part.as_front(f.symmetry, width);
    for (int i = team.rank(); i < width; i += Team::size) {
      block.rows.put(i, i);
      block.columns.put(i, i);
    }
    Progress& progress = *f.progress;
    if (team.rank() == 0) {
      if (opens_panel) progress.applied = start;
      progress.start = start;
      progress.width = width;
      progress.unstable = progress.exchanges = 0;
      progress.permuted = false;
    }
    if (!factor_unpivoted(team, held.square, block))
      factor_pivoted(team, held.square, block, progress);
    team.sync();
    for (int i = team.rank(); i < width; i += Team::size) {
      progress.rows[i] = block.rows.slot_at[i];
      progress.columns[i] = block.columns.slot_at[i];
      f.inverse[start + i] = block.inverse[i];
      f.coupling[start + i] = block.coupling[i];
    }
    each_of_square(team, 0, width, [&](int i, int j) {
      if (i >= j) spare_block(f, 0)[f.at(start + i, j)] = block.lower[block.at(i, j)];
      if (i > j) spare_block(f, 1)[f.at(start + i, j)] = block.upper[block.at(i, j)];
    });
    team.sync();
  }

  /// The usual case, with all lanes at work and one barrier for each pivot.
  template <class Team>
  SPARSA_INLINE bool factor_unpivoted(Team& team, const W* square,
                                      const FrontMatrix<W>& block) const {
    const int width = block.size;
    W* const s = block.lower;
    each_of_square(team, 0, width, [&](int i, int j) { s[i + j * width] = square[i + j * width]; });
    const auto beside = [&](int k, int j) {
      return block.general() ? s[k + j * width] : block.mirror(s[j + k * width]);
    };
    bool stable = true;
    for (int k = 0; k < width; ++k) {
      team.sync();
      const W pivot = block.on_diagonal(s[k + k * width]);
      stable = stable && largest_part(pivot) > job.rule.negligible;
      const W inverse = reciprocal(pivot);
      if (team.rank() == 0) block.inverse[k] = inverse;
      subtract_outer(team, s, k, width, inverse, beside);
    }
    team.sync();
    const double limit = smaller(job.rule.limit, 100.0);
    each_of_square(team, 0, width, [&](int i, int j) {
      if (i > j) block.upper[i + j * width] = beside(j, i);
    });
    team.sync();
    each_of_square(team, 0, width, [&](int i, int j) {
      W& entry = s[i + j * width];
      if (i == j) {
        entry = block.on_diagonal(entry);
        block.coupling[i] = W{};
      } else if (i > j) {
        const double before = largest_part(entry);
        entry = entry * block.inverse[j];
        const double size = largest_part(entry);
        stable = stable && (size <= limit || size * before < job.rule.definite_growth);
      }
    });
    return team.all(stable);
  }

  template <class Team, class Beside>
  SPARSA_INLINE static void subtract_outer(Team& team, W* s, int k, int width, W inverse,
                                           const Beside& beside) {
    if constexpr (Team::size == 1) {
      for (int j = k + 1; j < width; ++j) {
        const W factor = inverse * beside(k, j);
        SPARSA_SIMD
        for (int i = k + 1; i < width; ++i) s[i + j * width] -= s[i + k * width] * factor;
      }
    } else {
      // All loads come first, so that they need not wait for the pivot's inverse, or for a store.
      constexpr int turns = block_width * block_width / Team::size;
      W entries[turns];
      W factors[turns];
      const int i = team.rank() % block_width;
      const auto column = [&](int turn) { return (team.rank() + turn * Team::size) / block_width; };
      if (i <= k || i >= width) return;
      const W own = s[i + k * width];
      SPARSA_UNROLL
      for (int turn = 0; turn < turns; ++turn) {
        if (column(turn) <= k || column(turn) >= width) continue;
        entries[turn] = s[i + column(turn) * width];
        factors[turn] = beside(k, column(turn));
      }
      SPARSA_UNROLL
      for (int turn = 0; turn < turns; ++turn) {
        if (column(turn) <= k || column(turn) >= width) continue;
        s[i + column(turn) * width] = entries[turn] - (own * inverse) * factors[turn];
      }
    }
  }

  template <class Team>
  SPARSA_INLINE void factor_pivoted(Team& team, const W* square, const FrontMatrix<W>& block,
                                    Progress& progress) const {
    each_of_square(team, 0, block.size, [&](int i, int j) {
      if (i >= j) block.lower[block.at(i, j)] = square[block.at(i, j)];
      if (i < j) block.upper[block.at(j, i)] = square[block.at(i, j)];
    });
    team.sync();
    auto group = team.subgroup();
    if (team.rank() >= group.size) return;
    Pivoting<W, decltype(group)> pivoting(group, block, job.rule, Recourse::none,
                                          {0, block.size, false, false}, 0);
    pivoting.advance(block.size);
    if (group.rank() != 0) return;
    if (pivoting.search.stuck) progress.width = 0;
    progress.exchanges = pivoting.exchanges;
    progress.permuted = true;
  }
};

/// Finds the block's L below its diagonal part, and U beside it, and tests L.
template <class W>
struct SolveBlock {
  static constexpr int lanes = gpu_strip;
  static constexpr int registers = registers_for<W>(128);
  struct Scratch {
    /// Of L and of U transposed, by rows.
    W triangles[2][block_width][block_width + 2];
    W inverse[block_width];
    W coupling[block_width];
    int orders[2][block_width];
  };
  Elimination job;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Share share) const {
    // On the CPU, the rows of a pack fill vector registers.
    constexpr int pack = Team::size == 1 ? 16 : 1;
    const Front& front = job.forest.fronts[share.front];
    const FrontMatrix<W> f = job.forest.matrix<W>(front);
    Progress& progress = *f.progress;
    const int start = progress.start;
    const int width = progress.width;
    const int strips = width > 0 ? pieces(f.size - start - width, strip<Team>) : 0;
    if (share.part >= strips * f.sides()) return;
    auto& held = team.template scratch<Scratch>();
    load(team, f, held, start, width);

    const bool stale = start > progress.applied;
    const int judged = front.parent < 0 ? f.candidates : f.size;
    for (int t = share.part; t < strips * f.sides(); t += share.parts) {
      const int side = t / strips;
      const int top = start + width + t % strips * strip<Team>;
      const int end = smaller(top + strip<Team>, f.size);
      const W* given = stale ? spare_block(f, side) : f.panel(side) + f.at(0, start);
      for (int i = top + team.rank() * pack; i < end; i += Team::size * pack) {
        const bool stable = pack == 1 || i + pack <= end
                                ? solve_rows<pack>(f, held, given, side, width, i, pack)
                                : solve_rows<pack>(f, held, given, side, width, i, end - i);
        if (!stable && i < judged) progress.unstable = 1;
      }
    }
  }

 private:
  template <class Team>
  SPARSA_INLINE static void load(Team& team, const FrontMatrix<W>& f, Scratch& held, int start,
                                 int width) {
    each_of_square(team, 0, width, [&](int i, int j) {
      if (i > j) held.triangles[0][i][j] = spare_block(f, 0)[f.at(start + i, j)];
      if (i > j && f.general()) held.triangles[1][i][j] = spare_block(f, 1)[f.at(start + i, j)];
    });
    for (int j = team.rank(); j < width; j += Team::size) {
      held.inverse[j] = f.inverse[start + j];
      held.coupling[j] = f.coupling[start + j];
      held.orders[0][j] = f.progress->columns[j];
      held.orders[1][j] = f.progress->rows[j];
    }
    team.sync();
  }

  template <int Pack>
  SPARSA_INLINE bool solve_rows(const FrontMatrix<W>& f, const Scratch& held, const W* given,
                                int side, int width, int row, int count) const {
    // With a symmetry, it is U that is solved for, and L follows from it.
    const bool finds_lower = f.general() && side == 0;
    const auto& triangle = held.triangles[finds_lower ? 1 : 0];
    W x[block_width][Pack];
    SPARSA_UNROLL
    for (int j = 0; j < block_width; ++j) {
      if (j >= width) break;
      const W* source = given + f.at(row, held.orders[side][j]);
      for (int e = 0; e < Pack; ++e) x[j][e] = e < count ? f.mirror(source[e]) : W{};
    }
    SPARSA_UNROLL
    for (int j = 0; j < block_width; ++j) {
      if (j >= width) break;
      W sums[Pack];
      for (int e = 0; e < Pack; ++e) sums[e] = x[j][e];
      SPARSA_UNROLL
      for (int k = 0; k < j; ++k) {
        SPARSA_SIMD
        for (int e = 0; e < Pack; ++e) sums[e] -= triangle[j][k] * x[k][e];
      }
      for (int e = 0; e < Pack; ++e) x[j][e] = finds_lower ? sums[e] * held.inverse[j] : sums[e];
    }

    int failures = 0;
    SPARSA_UNROLL
    for (int j = 0; j < block_width; ++j) {
      if (j >= width) break;
      W* lower = spare_block(f, 0) + f.at(row, j);
      W* upper = spare_block(f, 1) + f.at(row, j);
      for (int e = 0; e < count && !finds_lower; ++e) upper[e] = x[j][e];
      if (side == 1) continue;
      const int before = larger(j - 1, 0);
      const int after = smaller(j + 1, block_width - 1);
      const bool opens_pair = !f.general() && !(held.coupling[j] == W{});
      const bool closes_pair = !f.general() && j > 0 && !(held.coupling[before] == W{});
      const W scale = finds_lower ? convert<W>(1.0) : held.inverse[j];
      W found[Pack];
      for (int e = 0; e < Pack; ++e) found[e] = f.mirror(x[j][e]) * scale;
      for (int e = 0; e < Pack && opens_pair; ++e) {
        found[e] += f.mirror(x[after][e]) * held.coupling[j];
      }
      for (int e = 0; e < Pack && closes_pair; ++e) {
        found[e] += f.mirror(x[before][e] * held.coupling[before]);
      }
      const double growth = opens_pair || closes_pair ? 0 : job.rule.definite_growth;
      for (int e = 0; e < Pack; ++e) {
        const double size = largest_part(found[e]);
        failures += int{!(size <= job.rule.limit)} & int{!(size * largest_part(x[j][e]) < growth)};
      }
      for (int e = 0; e < count; ++e) lower[e] = found[e];
    }
    return failures == 0;
  }
};

/// Keeps the block, or finds as many pivots with care.
template <class W>
struct FinishBlock {
  static constexpr int lanes = 512;
  static constexpr int registers = registers_for<W>(64);
  using Scratch = NoScratch;
  Elimination job;
  /// Counted from 1.
  int step;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Share share) const {
    Front& front = job.forest.fronts[share.front];
    const FrontMatrix<W> f = job.forest.matrix<W>(front);
    Progress& progress = *f.progress;
    const int start = progress.start;
    const bool kept = progress.width > 0 && progress.unstable == 0;
    if (kept) keep(team, f, share);
    if (share.part != 0) return;

    Pivoting<W, Team> pivoting(team, f, job.rule, job.recourse(front), progress.search,
                               progress.applied);
    if (kept) {
      pivoting.search.done += progress.width;
      pivoting.exchanges = progress.exchanges;
    } else if (!pivoting.search.stuck) {
      pivoting.advance(smaller(start + block_width, f.candidates));
    }
    team.sync();
    if (team.rank() != 0) return;
    progress.search = pivoting.search;
    front.exchanges += pivoting.exchanges;
    job.note_replaced(pivoting.replaced);
    if (step * block_width >= f.candidates) job.note_finished(front, pivoting.search.done);
  }

 private:
  template <class Team>
  SPARSA_INLINE static void keep(Team& team, const FrontMatrix<W>& f, Share share) {
    const Progress& progress = *f.progress;
    const int start = progress.start;
    const int width = progress.width;
    auto group = team.subgroup();
    constexpr int groups = Team::size / decltype(group)::size;
    const int own_group = team.rank() / group.size;
    for (int top = start + share.part * strip<Team>; top < f.size;
         top += share.parts * strip<Team>) {
      copy_strip(team, f, start, width, top);
    }
    if (!progress.permuted) return;

    for (int j = share.part * groups + own_group; j < start; j += share.parts * groups) {
      permute(group, f.lower + f.at(start, j), progress.rows, width);
      if (f.general() || j >= progress.applied) {
        permute(group, f.upper + f.at(start, j), progress.columns, width);
      }
    }
    for (int side = 0; side < f.sides() && share.part == 0 && own_group == 0; ++side) {
      const Permutation order = side == 0 ? f.rows : f.columns;
      permute(group, order.slot_at + start, side == 0 ? progress.rows : progress.columns, width);
      for (int i = start + group.rank(); i < start + width; i += group.size) {
        order.put(order.slot_at[i], i);
      }
    }
  }

  template <class Team>
  SPARSA_INLINE static void copy_strip(Team& team, const FrontMatrix<W>& f, int start, int width,
                                       int top) {
    const int end = smaller(top + strip<Team>, f.size);
    for (int side = 0; side < 2; ++side) {
      const W* __restrict from = spare_block(f, side);
      W* __restrict to = f.panel(side) + f.at(0, start);
      if constexpr (Team::size == 1) {
        for (int j = 0; j < width; ++j) {
          for (int i = larger(top, start + j + side); i < end; ++i)
            to[f.at(i, j)] = from[f.at(i, j)];
        }
      } else {
        constexpr int across = Team::size / gpu_strip;
        const int i = top + team.rank() % gpu_strip;
        const int left = team.rank() / gpu_strip;
        const int right = i < end ? smaller(width, i - start - side + 1) : 0;
        W taken[block_width / across];
        SPARSA_UNROLL
        for (int j = 0; j < block_width; j += across) {
          if (left + j < right) taken[j / across] = from[f.at(i, left + j)];
        }
        SPARSA_UNROLL
        for (int j = 0; j < block_width; j += across) {
          if (left + j < right) to[f.at(i, left + j)] = taken[j / across];
        }
      }
    }
  }

  template <class Group, class T>
  SPARSA_INLINE static void permute(Group& group, T* values, const int* order, int width) {
    T taken[(block_width + Group::size - 1) / Group::size] = {};
    for (int i = group.rank(); i < width; i += Group::size)
      taken[i / Group::size] = values[order[i]];
    group.sync();
    for (int i = group.rank(); i < width; i += Group::size) values[i] = taken[i / Group::size];
  }
};

/// Copies each stretch's triangle of a finished factor into the unused one across the diagonal, so
/// that solves read it by columns on the way down too.
template <class W>
struct MirrorStretches {
  static constexpr int lanes = 256;
  static constexpr int registers = 64;
  struct Scratch {
    W square[block_width][block_width + 1];
  };
  Forest forest;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Share share) const {
    const Front& front = forest.fronts[share.front];
    const FrontMatrix<W> f = forest.matrix<W>(front);
    const int done = front.eliminated();
    const int blocks = pieces(done, block_width);
    auto& square = team.template scratch<Scratch>().square;
    for (int t = share.part; t < blocks * f.sides(); t += share.parts) {
      W* factor = f.panel(t / blocks);
      const int top = t % blocks * block_width;
      for (int left = top / stretch * stretch; left <= top; left += block_width) {
        const auto below = [&](int i, int j) { return top + i < done && top + i > left + j; };
        each_of_square(team, 0, block_width, [&](int i, int j) {
          if (below(i, j)) square[j][i] = factor[f.at(top + i, left + j)];
        });
        team.sync();
        each_of_square(team, 0, block_width, [&](int j, int i) {
          if (below(i, j)) factor[f.at(left + j, top + i)] = f.mirror(square[j][i]);
        });
        team.sync();
      }
    }
  }
};

}  // namespace sparsa::kernels::frontal
