// The second launch of a block's step.
#pragma once

#include "direct/numeric/kernels/block_step.hpp"

namespace sparsa::kernels::frontal {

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
        if (!stable && i < judged) store_shared(&progress.unstable, 1);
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

}  // namespace sparsa::kernels::frontal
