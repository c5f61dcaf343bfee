// What the right-hand sides of one problem share: the scaling, what trials have shown of the
// matrix, its copy in double precision, and its factors.
#pragma once

#include "lstsq/convergence_test.hpp"
#include "lstsq/factors/fallback.hpp"
#include "lstsq/scaling.hpp"

namespace sparsa::detail {

class LstsqFallbackPolicy {
 public:
  /// For what `placed` gave. `reduced` is for the problems that factors of heavy rows leave.
  LstsqFallbackPolicy(const MatrixOrOperator& a, Dtype dtype, const ReadLstsqOptions& options,
                      bool reduced = false);
  LstsqFallbackPolicy(const LstsqFallbackPolicy&) = delete;
  LstsqFallbackPolicy& operator=(const LstsqFallbackPolicy&) = delete;

  /// The problem that runs work on.
  LstsqProblem& working() { return wide_ ? *wide_ : problem; }
  /// Makes that the one in double precision. False if it already is, or is an operator.
  bool promote();
  bool promotable() const { return !wide_ && asked.single() && problem.a.matrix() != nullptr; }
  bool promoted() const { return wide_.has_value(); }
  LstsqSetting setting() const;

  /// Cancels a long run once factors that cost a share of its time are ready.
  KeepGoing patience();
  /// Runs the trial, unless that is done.
  void examine();
  /// Whether its full rank is certain.
  bool regular() const;
  /// A bound on the norm of the pseudoinverse of A D, which is infinite if none is known.
  double inverse_bound(const LstsqConvergenceTest& test);
  /// The share of A in A with its damping.
  double undamped_share();
  /// Whether a run of so many iterations takes little time on any device.
  bool is_small(Index iterations) const;

  LstsqProblem problem;
  ReadLstsqOptions options;
  kernels::Standard asked;
  Index maxiter;
  Fallback fallback;
  ScalingChoice choice{};
  /// Whether factors have given an answer.
  bool factored = false;

 private:
  FactoredAnswer solve_even(const Matrix& a, const std::vector<double>& b,
                            const std::vector<double>& x0) const;

  std::optional<LstsqProblem> wide_;
  Index next_checkpoint_;
};

}  // namespace sparsa::detail
