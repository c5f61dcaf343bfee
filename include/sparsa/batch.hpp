// Solving many small systems that share a pattern.
#pragma once

#include <sparsa/solver.hpp>

namespace sparsa {

/// How one member of a batch ended. Its texts are never freed.
struct BatchOutcome {
  bool converged = false;
  /// On success "tolerance" or "precision_limit". On failure "singular", "not_finite",
  /// "precision_limit", "maxiter", "indefinite", "breakdown", "diverged" or "stagnation".
  std::string_view reason;
  /// The last that it had: "cg", "bicgstab", "direct", "solver" for a pass through a Solver, or
  /// "none".
  std::string_view method;
  /// Over all methods. A step of the direct method's refinement counts as one.
  Index iterations = 0;
  /// |b - A x| / |b|, recomputed in double precision; 0 where b is zero.
  double residual = 0;
  /// An estimate of x's largest error, over its largest element.
  double error = 0;
};

struct BatchReport {
  /// Whether every member did.
  bool converged = true;
  /// The outcome as a sentence, with advice after a failure.
  std::string message;
  std::string device;
  double solve_seconds = 0;
  std::vector<BatchOutcome> members;
};

/// A batch in which some member failed. `x()` has a row for every member, and `report()` has the
/// outcome of the first that failed.
class SPARSA_API BatchConvergenceError : public ConvergenceError {
 public:
  BatchConvergenceError(BatchReport report, Dense x);
  const BatchReport& batch_report() const { return *batch_report_; }

 private:
  std::shared_ptr<const BatchReport> batch_report_;
};

/// Set up once for a pattern, then solve any number of batches. It never changes, so copies share
/// it and threads may use one at the same time.
///
/// `values`, b and x0 have a row for each member, and may be on any device. A row of `values` is
/// in the order that Csr::with_values takes. A member that fails spoils no other, and once all
/// have ended the call throws BatchConvergenceError.
class SPARSA_API BatchSolver {
 public:
  /// The values and the type of `pattern` are ignored. Of the options it reads `method` ("auto",
  /// "cg", "bicgstab" or "direct"), `device`, `rtol`, `atol`, `verify` and `maxiter`, which hold
  /// for each member. To state a preconditioner, null space, time limit or callback is a
  /// ValueError.
  explicit BatchSolver(const Csr& pattern, const SolverOptions& options = {});
  // No move operations: a solver that was moved from stays usable.
  BatchSolver(const BatchSolver&) = default;
  BatchSolver& operator=(const BatchSolver&) = default;
  ~BatchSolver() = default;

  /// x lives where b lives, and has the narrowest type that holds both `values` and b.
  Dense solve(ConstView values, ConstView b, std::optional<ConstView> x0 = std::nullopt) const;

  /// Solves into the caller's memory, on any device. x has b's shape and a type that holds both
  /// `values` and b, and may overlap any input. After a BatchConvergenceError it has every answer.
  BatchReport solve_into(ConstView values, ConstView b, View x,
                         std::optional<ConstView> x0 = std::nullopt) const;

  Index rows() const;
  /// The length of a row of `values`.
  Index value_count() const;
  Device device() const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace sparsa
