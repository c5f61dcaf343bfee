// The third launch of a block's step.
#pragma once

#include "direct/numeric/kernels/block_step.hpp"

namespace sparsa::kernels::frontal {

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

}  // namespace sparsa::kernels::frontal
