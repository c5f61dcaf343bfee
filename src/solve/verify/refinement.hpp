// Iterative refinement: iterates, recomputes the residual, and iterates on that again, until each
// answer is verified or no longer improves. A method's recursive residual drifts from the true one,
// so it never decides convergence.
#pragma once

#include "solve/select/fallback_policy.hpp"
#include "solve/stopping_criteria.hpp"
#include "solve/verify/convergence_test.hpp"
#include "solve/verify/verifier.hpp"

namespace sparsa::detail {

/// The internal form of a report's Attempt.
struct AttemptRecord {
  Choice choice;
  Index iterations = 0;
  double residual = 0;
  Reason reason = Reason::none;
  double seconds = 0;
};

/// The method and preconditioner of a solve, which may change in its course.
class Planner {
 public:
  virtual const Choice& choice() const = 0;
  virtual RunPolicy policy() = 0;
  /// As Iteration::run, on the verifier's residual and correction.
  virtual void run(std::vector<ColumnRun>& runs, const std::function<bool()>& keep_going) = 0;
  /// As Iteration::peek, from `keep_going`.
  virtual void peek(View correction) const = 0;
  /// correction = M residual. False, with nothing done, if there is no preconditioner.
  virtual bool precondition() = 0;
  /// Whether a run should stop for a `fall_back`.
  virtual bool outpaced(const ColumnRun& run) = 0;
  /// After an attempt has failed: a vector that the adjoint of the matrix annihilates, if one is
  /// quickly found. Otherwise it is empty.
  virtual Block left_null_vector(StoppingCriteria& stopping) = 0;
  /// Changes something for a column that has failed, and adds to `attempts` what it
  /// could not set up. False if nothing is left to try.
  virtual bool fall_back(const ConvergenceTest& failed, std::vector<AttemptRecord>& attempts) = 0;

 protected:
  Planner() = default;
  ~Planner() = default;
};

/// `first` is what the verifier's `load` returned. Leaves the answers in the verifier, and adds to
/// `attempts`.
std::vector<ColumnResult> refine(Verifier& verifier, Planner& planner,
                                 const Verifier::Checks& first, const Goal& goal,
                                 StoppingCriteria& stopping, std::vector<AttemptRecord>& attempts);

}  // namespace sparsa::detail
