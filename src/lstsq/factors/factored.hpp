// Least squares from an elimination, of all of a real matrix or of its heavy rows.
#pragma once

#include <functional>
#include <sparsa/sparse.hpp>

#include "lstsq/factors/elimination.hpp"
#include "lstsq/factors/trapezoid.hpp"

namespace sparsa::detail {

struct FactoredAnswer {
  std::vector<double> x;
  /// The relative error that rounding the data would cause, and the one that the work has left.
  double sensitivity = 0;
  double error = 0;
  Index iterations = 0;
  /// As an elimination's.
  bool blurred = false;
};

class Factored {
 public:
  virtual ~Factored() = default;
  /// Whether the work that is left could be done within so many nominal seconds.
  virtual bool prepare(double seconds) = 0;
  /// The minimiser that is nearest to x0.
  virtual FactoredAnswer solve(const ExtendedVector& b, const ExtendedVector& x0) = 0;
};

/// x = U^+ D^-1 L^+ b, for a whole elimination of data of this precision.
std::unique_ptr<Factored> make_pseudoinverse(Eliminated whole, double epsilon);

/// Solves a problem whose rows are of like weights. Its `error` is infinite if it fails.
using EvenSolver = std::function<FactoredAnswer(const Matrix& a, const std::vector<double>& b,
                                                const std::vector<double>& x0)>;

/// For an elimination that has left only entries of about the size `typical`.
std::unique_ptr<Factored> make_reduction(Eliminated part, double typical, double epsilon,
                                         EvenSolver solve_even);

}  // namespace sparsa::detail
