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

}  // namespace sparsa::kernels::frontal
