// One right-hand side through the runs of a solve: what each run should aim at, which answer is the
// best, and the evidence for the verdict on it.
#pragma once

#include <algorithm>
#include <array>
#include <sparsa/solver.hpp>
#include <utility>

#include "analysis/kernels/verdict.hpp"
#include "core/reason.hpp"
#include "krylov/iteration.hpp"
#include "solve/verify/kernels/verify.hpp"
#include "solve/verify/trust.hpp"

namespace sparsa::detail {

struct Goal {
  std::optional<double> rtol;
  double atol;
  /// Whether the error is left out of the verdict.
  bool residual_only;
  Index maxiter;
  /// Whether `maxiter` applies to each attempt afresh, as it does unless the caller stated it.
  bool maxiter_renews;
  bool single;
  /// Over all ranks.
  Index rows;
  bool guessed;
  /// Whether the matrix is an operator, whose products may be no better than the tolerance.
  bool matrix_free;
  /// If the guess was made of earlier answers: the iterations within which it must succeed, or give
  /// way to zero. Otherwise 0.
  Index trial = 0;
  /// For such a guess: the relative residual that the first run must reach, whatever the tolerance.
  double depth = 1;
};

/// How the runs of an attempt are to be planned and judged.
struct RunPolicy {
  /// Whether each iterate is nearer to the answer than the last, whatever their residuals.
  bool error_always_falls = false;
  /// Whether a run is one step of a factorisation, which has no estimate of its residual.
  bool blind = false;
  /// Whether the factors are of damped least squares, which limits x along null vectors.
  bool damped = false;
  /// Whether the method sees the rows scaled to unit norm.
  bool weighted = false;
  /// The products with the matrix in an iteration.
  int products = 1;
  /// The iterations that a run may go without real progress; 0 for no limit.
  Index patience = 0;
  /// The total iterations that a run may take to gain so many digits; 0 for no limit.
  std::function<Index(double digits)> allowance;
  Trust trust;
  /// Whether the matrix is known to be singular to working precision. Asking may take two solves.
  std::function<bool()> singular;
};

struct ColumnResult : Outcome {
  /// The report sets `reason` from it.
  Reason cause = Reason::none;
  /// The relative tolerance that rtol and atol come to.
  double tolerance = 0;
  /// The relative residual with rows scaled to unit norm.
  double weighted_residual = 0;
  /// b's part in the null space, over b; 0 if that is not known.
  double inconsistency = 0;
  /// The first row of zeros in which b is not zero, or -1.
  Index stranded_row = -1;
  /// Whether it converged or, for an inconsistent b, found the least-squares answer.
  bool reached_target = false;
  /// Whether it is one of the many answers of a matrix that proved singular.
  bool singular = false;
  std::vector<double> history;
};

class ConvergenceTest {
 public:
  using Check = kernels::ColumnCheck;

  ConvergenceTest(const Check& check, const Goal& goal);

  bool open() const { return result_.cause == Reason::none; }
  /// Whether it ended unsolved, though a solution may exist.
  bool failed() const;
  /// Whether it failed in a way that another attempt might not.
  bool troubled() const;
  /// Whether the initial guess may be returned as it is, so that its error must be measured.
  bool may_stand() const;
  /// Whether zero would be a better start for another method.
  bool astray() const { return residual() > 1 && weighted(now_.check) > 1; }
  Reason reason() const { return result_.cause; }
  Index iterations() const { return result_.iterations; }
  const kernels::Standard& standard() const { return standard_; }
  /// The relative residual that its run aims at.
  double aim() const { return aim_; }
  double residual() const { return residual(now_.check); }
  /// The larger of the plain and the row-weighted relative residual.
  double worst_residual() const { return std::max(residual(), weighted(now_.check)); }
  /// The method's latest estimate of the relative residual.
  double estimate(const ColumnRun& run) const;
  /// By how much the error may exceed the correction M r.
  double amplification(const RunPolicy& policy) const;

  void end(Reason reason) { result_.cause = reason; }
  /// For another attempt.
  void reopen();
  /// For an attempt that starts from a different x.
  void start_over(const Check& fresh);
  /// True if the present answer is the best so far, and is to be set aside before it changes.
  bool set_aside();

  /// Judges the starting answer.
  void begin(const Check& check, const RunPolicy& policy);
  /// Sets the run's target and limits, from the check that `Verifier::hand_over` returned.
  void plan(ColumnRun& run, const Check& handed, const RunPolicy& policy);
  /// Records a run. Returns false if it made the answer worse, and is to be undone.
  bool keeps(const ColumnRun& run, const Check& check, const RunPolicy& policy);
  /// After `keeps`: judges the answer by its error indicators. `interruption` is the reason of a
  /// run that was cancelled.
  void judge(const ColumnRun& run, const Check& check, const RunPolicy& policy,
             Reason interruption);
  /// For a matrix that is singular: the norm of b's part outside its range, or a part of that.
  void note_outside_range(double null_b);
  /// For an operator whose products are accurate only normwise: takes a check with higher floors.
  void note_normwise(const Check& check);
  /// For a singular matrix: whether the singularity explains the stall. If not, the nonsingular
  /// part may still hold an error.
  bool stalled_by_singularity() const;
  /// Ends a stalled column if its best answer is at the attainable accuracy. Returns true if it
  /// went back to the answer set aside.
  bool settle(bool singular);
  /// The same after the last attempt, when it takes the best answer in any case.
  bool conclude(bool singular);

  ColumnResult result() const;

 private:
  struct Answer {
    Check check;
    kernels::Evidence evidence;
    /// The part of the hidden condition number that the matrix or the guess gives evidence for.
    double suspected_condition = 1;
  };

  static double residual(const Check& check) { return ratio(check.r.plain, check.b.plain); }
  static double weighted(const Check& check) { return ratio(check.r.weighted, check.b.weighted); }
  static double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }
  static kernels::Norms reducible(const Check& check) {
    return {ratio(check.reducible.plain, check.b.plain),
            ratio(check.reducible.weighted, check.b.weighted)};
  }

  /// How far the reducible residual is from zero, in the units of the tolerance.
  double shortfall(const Check& check) const;
  /// Orders answers, the best first.
  std::array<double, 3> distance(const Answer& answer) const;
  bool aside_is_better() const { return aside_ && !(distance(now_) <= distance(*aside_)); }
  const Answer& best() const { return aside_is_better() ? *aside_ : now_; }
  /// The best answer's normwise backward error.
  double best_normwise() const {
    return ratio(best().check.reducible.weighted, best().check.signs.terms);
  }
  double backward_error(const Check& check) const;
  double shown_error(const Check& check, const RunPolicy& policy) const;
  /// Whether a run has met a near-null mode, so that there may be others.
  bool met_soft_mode() const;
  void weigh(const Check& check, const RunPolicy& policy);
  kernels::Evidence as_singular(const Answer& answer) const;
  /// Ends it if the verdict allows. Returns whether it did.
  bool accept(const kernels::Evidence& evidence);
  /// The factor by which the next run should cut the residual.
  double cut(const RunPolicy& policy) const;
  /// The least ratio of a measure of the answer to its best in this attempt.
  double progress();

  Goal goal_;
  kernels::Standard standard_;
  /// The one that the verifier holds, and the one that it has set aside.
  Answer now_;
  std::optional<Answer> aside_;
  ColumnResult result_;
  /// If b is inconsistent, the aim is the least-squares answer.
  bool inconsistent_ = false;
  /// Whether the present answer's error indicators have been measured.
  bool weighed_ = false;
  /// The known part of b that is outside the range of a singular matrix, over b.
  double outside_ = 0;
  /// A condition estimate: the largest ratio of a relative step to the backward error before it.
  double condition_ = 0;
  Index cap_;
  double aim_;
  /// The norm of b as the method of the present run sees it.
  double unit_ = 1;
  /// The runs that reached their target.
  int runs_ = 0;
  bool kept_ = false;

  /// What the runs of one attempt have shown.
  struct Course {
    int runs = 0;
    /// The most products for a digit that a run has taken.
    double pace = 0;
    /// The most by which a run's step has exceeded the correction M r before it.
    double amplification = 0;
    /// Whether the latest run solved for the error, and found it small.
    bool steady = false;
    std::array<double, 5> least;
    /// The latest runs in a row that gained nothing, and all that gained under a digit.
    int idle = 0;
    int feeble = 0;
    /// Whether a run reached its target and yet gained nothing.
    bool misled = false;
  } course_;
};

}  // namespace sparsa::detail
