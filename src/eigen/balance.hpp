// A diagonal similarity that brings a problem nearer to a normal one. For a highly non-normal
// matrix, as from convection, a residual at rounding level does not imply accurate eigenvalues.
#pragma once

#include "eigen/problem.hpp"

namespace sparsa::detail {

struct Balanced {
  /// R D^-1 A D and R D^-1 M D, where R is the identity unless the rows of M differ widely. One-way
  /// couplings along a long chain of strongly connected parts are dropped.
  EigenProblem problem;
  /// The binary logarithms of D's diagonal, which itself may overflow.
  std::vector<double> logarithms;
};

/// For a problem that has matrices. Empty if it would gain little.
std::optional<Balanced> balanced(const EigenProblem& problem);

/// The original problem's pairs, from those of the balanced one that have converged.
Candidates unbalanced(const EigenProblem& problem, const Balanced& balance, Candidates found);

}  // namespace sparsa::detail
