// From one level's matrix to the next: the choice of method, the prolongator and R A P.
#pragma once

#include <optional>

#include "precond/amg/coarsening/galerkin.hpp"
#include "precond/amg/coarsening/strength.hpp"
#include "precond/amg/settings.hpp"
#include "precond/amg/stage_clock.hpp"

namespace sparsa::detail {

/// A prolongator, and how it was made.
struct Interpolation {
  Coarsening method;
  BlockMatrix p;
  /// Whether its aggregates are wider than usual, and so need more smoothing.
  bool wide = false;
  int smoothing_steps = 0;
  Block coarse_modes = {};
};

struct Coarsened : Interpolation {
  Galerkin galerkin;
};

/// Takes the levels in turn, from the finest.
class Coarsener {
 public:
  Coarsener(const AmgSettings& settings, StageClock& clock) : settings_(settings), clock_(clock) {}

  /// `radius` is that of the scaled matrix. Nothing if the level will not coarsen.
  std::optional<Coarsened> next(const BlockMatrix& a, const Scaling& scaling, double radius);
  /// For a level that moves to other ranks, by this restrictor.
  void follow(const BlockMatrix& r);

 private:
  struct Input;
  void find_modes(const Input& level);
  int choose_first_classical(const Input& level, const Strength& strength) const;
  bool suits_wide_aggregates(const Input& level, const Strength& strength) const;
  bool suits_second_smoothing(const Input& level, const Strength& strength) const;
  /// Smooths a prolongator by at most `most_steps`. Nothing if the level will not coarsen.
  std::optional<Interpolation> interpolate(const Input& level, int most_steps);
  std::optional<Interpolation> by_aggregation(const Input& level, const Strength& strength,
                                              int most_steps);

  const AmgSettings& settings_;
  StageClock& clock_;
  /// Once it is chosen: levels from this depth on are coarsened classically.
  std::optional<int> first_classical_;
  int depth_ = 0;
  /// Whether the prolongator above was smoothed twice.
  bool twice_above_ = false;
  Index finest_nnz_ = 0;
  /// Of the level at hand. Empty for one vector of ones.
  Block modes_;
};

}  // namespace sparsa::detail
