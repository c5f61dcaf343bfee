// Solves with the fronts' factors: one sweep up the tree, and one down.
#pragma once

#include "direct/numeric/fronts.hpp"
#include "direct/numeric/kernels/substitute.hpp"

namespace sparsa::detail {

class Sweeps {
 public:
  /// The most right-hand sides in one sweep.
  static constexpr int most_columns = 16;

  explicit Sweeps(const Fronts& fronts) : fronts_(fronts), levels_(fronts.levels.size()) {}

  /// For fronts whose shapes have changed.
  void plan();
  /// After this, a solve with as many columns neither allocates nor waits, unless it streams.
  void reserve(Index columns);
  /// In place, for a column-major block without gaps.
  void solve(View x, Op op, frontal::Ways ways);

 private:
  struct Stretch {
    Shares triangles;
    Shares below;
    Shares beside;
  };
  struct LevelLaunches {
    ShareTable table;
    Shares all;
    Shares from_parent;
    std::vector<Stretch> stretches;
  };
  template <class W>
  class Run;

  Index most_light_entries() const;

  const Fronts& fronts_;
  std::vector<LevelLaunches> levels_;
  Buffer vectors_;
  Index columns_ = 1;
};

}  // namespace sparsa::detail
