// Factoring fronts. One team does all of a small one. A large one is assembled; then factored block
// by block, as kernels/block_step.hpp describes; and updated by tiles.
#pragma once

#include "direct/numeric/kernels/assemble.hpp"
#include "direct/numeric/kernels/pivoting.hpp"

namespace sparsa::kernels::frontal {

struct FactorCounts {
  /// The fronts that have delayed more or fewer pivots than the plan expects.
  int surprises;
  int replaced;
};

/// What all the kernels that eliminate know.
struct Elimination {
  Forest forest;
  PivotRule rule;
  FactorCounts* counts;

  SPARSA_INLINE static Recourse recourse(const Front& front) {
    return front.parent < 0 ? Recourse::replace : Recourse::delay;
  }
  /// By one lane.
  SPARSA_INLINE void note_replaced(int replaced) const {
    if (replaced > 0) atomic_add(&counts->replaced, replaced);
  }
  SPARSA_INLINE void note_finished(Front& front, int done) const {
    if (front.eliminated() == done) return;
    front.delayed = front.candidates() - done;
    atomic_add(&counts->surprises, 1);
  }
};

/// What the pivots in [first, done) subtract from the remaining candidates' columns, or rows.
template <class W>
SPARSA_INLINE Product<W> candidates_update(const FrontMatrix<W>& f, int side, int first, int done) {
  W* corner = f.panel(side) + f.at(done, done);
  return {f.size - done,
          f.candidates - done,
          done - first,
          f.panel(side) + f.at(done, first),
          f.panel(1 - side) + f.at(done, first),
          f.size,
          corner,
          corner,
          f.size,
          0};
}

/// What all pivots subtract from the update matrix.
template <class W>
SPARSA_INLINE Product<W> schur_update(const FrontMatrix<W>& f, int done) {
  return {f.updates(),
          f.updates(),
          done,
          f.lower + f.candidates,
          f.upper + f.candidates,
          f.size,
          f.update,
          f.update,
          f.updates(),
          f.general() ? largest_int : 0};
}

template <class W>
struct FactorSmall {
  static constexpr int lanes = subgroup_size;
  static constexpr int registers = registers_for<W>(80);
  using Scratch = NoScratch;
  Assembly<W> assemble;
  Elimination job;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Share share) const {
    Front& stored = job.forest.fronts[share.front];
    const Front front = stored;
    if (front.large) return;
    assemble(team, front, 0, front.size());
    const FrontMatrix<W> f = job.forest.matrix<W>(front);
    Pivoting<W, Team> pivoting(team, f, job.rule, job.recourse(front),
                               {0, f.candidates, false, false}, 0);
    pivoting.advance(f.candidates);
    team.sync();
    const int done = pivoting.search.done;
    for (int side = 0; side <= f.sides() && done > 0; ++side) {
      const Product<W> product =
          side < f.sides() ? candidates_update(f, side, 0, done) : schur_update(f, done);
      if (!product.empty()) subtract_unstaged(team, product);
    }
    if (team.rank() != 0) return;
    stored.exchanges = pivoting.exchanges;
    job.note_replaced(pivoting.replaced);
    job.note_finished(stored, done);
  }
};

/// The columns that a team assembles at a time.
inline constexpr int gpu_assembly_width = 4;
inline constexpr int host_assembly_width = 64;

template <class W>
struct AssembleLarge {
  static constexpr int lanes = subgroup_size;
  static constexpr int registers = registers_for<W>(64);
  using Scratch = NoScratch;
  Assembly<W> assemble;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Share share) const {
    constexpr int width = Team::size == 1 ? host_assembly_width : gpu_assembly_width;
    const Front front = assemble.forest.fronts[share.front];
    for (int j = share.part * width; j < front.size(); j += share.parts * width) {
      assemble(team, front, j, smaller(j + width, front.size()));
    }
    if (share.part != 0 || team.rank() != 0) return;
    assemble.forest.fronts[share.front].exchanges = 0;
    assemble.forest.template matrix<W>(front).progress->search = {0, front.candidates(), false,
                                                                  false};
  }
};

/// Brings the remaining candidates up to date or, after the last pivot, the update matrix.
template <class W>
struct UpdateLarge {
  using Tiles = Tile<W, gpu_tile, gpu_tile>;
  static constexpr int lanes = Tiles::lanes;
  static constexpr int registers = registers_for<W>(128);
  using Scratch = typename Tiles::Scratch;
  Forest forest;
  bool last;

  template <class Team>
  SPARSA_INLINE void operator()(Team& team, Share share) const {
    constexpr int edge = Team::size == 1 ? host_tile : gpu_tile;
    // Tiles that run together lie in a band of so many, and find their operands in the cache.
    constexpr int band = 16;
    const FrontMatrix<W> f = forest.matrix<W>(forest.fronts[share.front]);
    const int done = f.progress->search.done;
    const int first = last ? 0 : f.progress->applied;
    const int down = pieces(last ? f.updates() : f.size - done, edge);
    const int across = pieces(last ? f.updates() : f.candidates - done, edge);
    const int tiles = done > first ? down * across * (last ? 1 : f.sides()) : 0;
    for (int t = share.part; t < tiles; t += share.parts) {
      const int top = t % (down * across) / (band * across) * band;
      const int inside = t % (down * across) - top * across;
      const int tall = smaller(band, down - top);
      const Product<W> whole =
          last ? schur_update(f, done) : candidates_update(f, t / (down * across), first, done);
      const Product<W> tile =
          whole.tile((top + inside % tall) * edge, inside / tall * edge, edge, edge);
      if (!tile.empty()) Tiles::subtract(team, team.template scratch<Scratch>(), tile);
    }
  }
};

}  // namespace sparsa::kernels::frontal
