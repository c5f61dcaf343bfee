// The augmented system of a factor T that is unit lower trapezoidal but for the order of its rows:
//   s + T y = f,   T' s = g.
// With g = 0, y fits f by least squares. With f = 0, s is the least solution of T' s = g.
#pragma once

#include "direct/direct.hpp"
#include "lstsq/figure.hpp"

namespace sparsa::detail {

class Trapezoid {
 public:
  struct Pair {
    ExtendedVector s;
    ExtendedVector y;
  };
  struct Solution : Pair {
    /// The last correction of its refinement, which is about the error.
    Pair doubt;
  };

  /// Column k has its 1 in the row `leading[k]`, which has no later column.
  Trapezoid(std::vector<FigureRow> rows, std::vector<int> leading);

  /// Factors the system, unless that takes over so many nominal seconds. `pivoted` is slower, and
  /// does not square T's condition number. A refusal keeps any factors that it has.
  bool factor(double seconds, bool pivoted);
  /// Refines in extended precision, while y gains as it is or over the `divisors`, if any.
  Solution solve(const Pair& given, const std::vector<Figure>& divisors = {});
  /// The change of a solution along one sample of T's shifts, with this change of f and g.
  Pair vary(const Pair& solution, int sample, Pair change);
  Pair zeros() const { return {ExtendedVector(rows_.size()), ExtendedVector(leading_.size())}; }

 private:
  Matrix augmented_system(double alpha) const;
  Pair solve_once(const Pair& given);
  Pair substitute(const Pair& given) const;

  std::vector<FigureRow> rows_;
  std::vector<int> leading_;
  /// Whether only the leading rows have entries, so that substitution is enough.
  bool square_;
  /// Of [alpha I, T; T', 0].
  std::unique_ptr<Direct> factors_;
  double alpha_ = 1;
  /// What a refusal has shown that each kind of factors takes at least.
  std::array<double, 2> least_seconds_ = {};
};

Extended largest_of(const ExtendedVector& elements);

}  // namespace sparsa::detail
