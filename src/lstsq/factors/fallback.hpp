// The fallback if the iteration is slow or cannot bound its error: factors of the whole matrix if
// they are affordable, or else of its heavy rows. A factorisation resumes where it last stopped.
#pragma once

#include "lstsq/factors/factored.hpp"
#include "lstsq/problem.hpp"

namespace sparsa::detail {

class Fallback {
 public:
  /// With `weighted`, x is the least in the norm that the columns' norms weigh. Without
  /// `solve_even`, only the whole matrix is factored.
  Fallback(LstsqProblem& problem, bool weighted, EvenSolver solve_even);

  /// Whether it is ready, after up to about so many nominal seconds in all.
  bool prepare(double seconds);
  bool ready() const { return whole_.ready || heavy_.ready; }
  /// Whether what is ready are the factors of the whole matrix.
  bool whole() const { return whole_.ready; }
  /// For one column, on any devices. The factors of heavy rows are given up if they fail.
  FactoredAnswer solve(ConstView b, std::optional<ConstView> x0);

 private:
  struct Stage {
    std::optional<Elimination> elimination = std::nullopt;
    std::unique_ptr<Factored> factored = nullptr;
    bool ready = false;
    bool abandoned = false;
    /// The least pivot.
    double floor = 0;
  };

  bool load(double seconds);
  bool advance(Stage& stage, double seconds);
  /// If the data determine no digit of x, the minimiser may be so large that rounding it spoils the
  /// fit. This then returns the solution at NumPy's numerical rank, if that fits as well.
  FactoredAnswer tamed(FactoredAnswer answer, const ExtendedVector& b, const ExtendedVector& x0);
  FactoredAnswer solve_with(Stage& stage, const ExtendedVector& b, ExtendedVector x0) const;

  LstsqProblem& problem_;
  bool weighted_;
  EvenSolver solve_even_;
  Index most_entries_ = 0;
  bool unloadable_ = false;
  std::optional<Matrix> entries_;
  std::vector<double> units_;
  Stage whole_;
  Stage heavy_;
  Stage truncated_;
  double seconds_ = 0;
};

}  // namespace sparsa::detail
