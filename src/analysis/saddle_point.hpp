// Whether a matrix is [F G; B C] in some order and some units, with F definite or nearly so, and C
// zero, small or opposite in sign.
#pragma once

#include "analysis/analysis.hpp"
#include "analysis/kernels/saddle_point.hpp"

namespace sparsa::detail {

struct SaddlePoint {
  /// Whether the blocks are related as a saddle point's are.
  bool found = false;
  /// The best guess even so: a kernels::SaddleBlock for each of a rank's rows. It is null if no row
  /// looks like a constraint.
  Buffer labels;
  /// Of most of the diagonal.
  double sign = 1;
};

/// Collective. It is kept with the analysis, and costs nothing where that rules it out.
const SaddlePoint& saddle_point_of(MatrixView a, const Analysis& analysis);

/// A stabilised pressure in a corner may touch no free velocity. Its row's norm is then in other
/// units than its neighbours', and its weight would drown theirs. This lowers it.
void weigh_lone_constraints(MatrixView a, Analysis& analysis);

}  // namespace sparsa::detail
