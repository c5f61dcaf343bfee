// A diagonal similarity that brings a problem nearer to a normal one. The values of one that is far
// from normal, as convection makes it, can be wholly wrong at a residual that is only rounding.
#pragma once

#include "eigen/problem.hpp"

namespace sparsa::detail {

struct Balanced {
  /// R D^-1 A D and R D^-1 M D, where R is the identity unless the rows of M differ widely. A
  /// long chain of parts that are coupled one way has lost those couplings.
  EigenProblem problem;
  /// The binary logarithms of D's diagonal, which itself may overflow.
  std::vector<double> logarithms;
};

/// For a problem that has matrices. Empty if it would gain little.
std::optional<Balanced> balanced(const EigenProblem& problem);

/// The original problem's pairs, from those of the balanced one that have converged.
Candidates unbalanced(const EigenProblem& problem, const Balanced& balance, Candidates found);

}  // namespace sparsa::detail
