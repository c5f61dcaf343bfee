// Readying a large front's factors for solves.
#pragma once

#include "direct/numeric/kernels/block_step.hpp"

namespace sparsa::kernels::frontal {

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
