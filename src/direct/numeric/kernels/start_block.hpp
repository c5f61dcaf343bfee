// The first launch of a block's step.
#pragma once

#include "direct/numeric/kernels/block_step.hpp"

namespace sparsa::kernels::frontal {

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

}  // namespace sparsa::kernels::frontal
