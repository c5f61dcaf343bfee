// A block of right-hand sides and their answers so far: measures them, and improves them by a run.
#pragma once

#include "dense/combine.hpp"
#include "krylov/iteration.hpp"
#include "lstsq/arguments.hpp"
#include "lstsq/bidiagonal.hpp"

namespace sparsa::detail {

/// One column's norms, from products in double precision, after b was multiplied by `scale`.
struct Misfit {
  double scale = 1;
  double b = 0;
  /// |b - A x|, and |r|, which has damp |x| too.
  double undamped = 0;
  double residual = 0;
  /// Of A^H r, each element over its column's norm.
  double normal = 0;
  /// Of x, each element times its column's norm.
  double size = 0;
  /// The largest elements of x and of r.
  double largest = 0;
  double largest_residual = 0;
};

struct FitSetup {
  LstsqMethod method;
  bool scaled = false;
  /// As make_lsqr takes them.
  double* variances = nullptr;
};

/// Is asked now and then, with the iterations so far. False cancels the run.
using KeepGoing = std::function<bool(Index iterations)>;

class Fit {
 public:
  /// b has 1 to 32 columns, on any device. x starts at zero.
  Fit(LstsqProblem& problem, const FitSetup& setup, ConstView b);

  /// The caller may write to it, and then measures.
  View x() const { return x_; }
  const std::vector<Misfit>& measure();
  /// Of the latest `measure`: A^H r, times the scale.
  ConstView normal_residual() const { return normal_; }
  /// Likewise b - A x, and b.
  ConstView residual() const { return top_; }
  ConstView b() const { return b_; }
  /// A copy of x in double precision, times the scale.
  Block scaled_x() const;

  /// Makes b - A x the right-hand sides, and x zero, so that damping draws the answer
  /// to the old x.
  void recentre();

  /// Adds to x the method's solution for the latest residuals, in the columns that are `running`.
  /// The gauges come back with their estimates.
  void improve(std::vector<ColumnRun>& runs, std::vector<kernels::LstsqGauge>& gauges,
               const KeepGoing& keep_going = nullptr);
  /// Takes back the latest improvement in one column.
  void undo(Index column);

 private:
  std::vector<ColumnSize> scale_x(View into) const;

  LstsqProblem& problem_;
  std::vector<Misfit> misfits_;
  /// These four are in double precision, and scaled. r has the parts `top_` and `low_`.
  Block b_;
  Block top_;
  Block low_;
  Block normal_;
  Block x_;
  Block previous_;
  Block correction_;
  Bidiagonalization process_;
  Reducer reducer_;
  Iteration iteration_;
};

}  // namespace sparsa::detail
