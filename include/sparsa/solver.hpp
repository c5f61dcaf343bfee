// Solving A x = b.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <sparsa/error.hpp>
#include <sparsa/hierarchy.hpp>
#include <sparsa/node.hpp>
#include <sparsa/operator.hpp>
#include <sparsa/sparse.hpp>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace sparsa {

using MatrixOrOperator = std::variant<Csr, LinearOperator>;

struct Progress {
  Index iterations = 0;
  /// The method's running estimate of the relative residual.
  double residual = 0;
};

/// Sees an iterate: a row-major block on the solver's device, which is valid only during the call.
using Observer = std::function<void(const Progress&, ConstView x)>;

struct SPARSA_API SolverOptions {
  /// "auto", "cg", "bicgstab", "gmres", "minres", "cocg" or "direct". "auto" moves on from a choice
  /// that fails or is too slow, and ends at "direct". A stated choice is never changed.
  std::string method = "auto";
  /// "auto", "none", "jacobi", "block_jacobi", "chebyshev", "ilu", "ic", "amg"; or an operator or
  /// a Preconditioner, of the matrix's size and type, that stands for its inverse.
  std::variant<std::string, LinearOperator> preconditioner = "auto";
  /// A device's name. Unless SPARSA_DEVICE is set, "auto" keeps a matrix that is on a GPU there,
  /// and takes a GPU for one on the host that is large enough to gain from it.
  std::string device = "auto";
  /// Converged means |b - A x| <= max(rtol |b|, atol), and an estimated error that is small in
  /// proportion. The default is 1e-8, or 1e-5 in single precision; under the default alone, a right
  /// x counts even if rounding keeps its residual higher.
  std::optional<double> rtol = std::nullopt;
  double atol = 0;
  /// Over all attempts. By default each has ten times the number of rows, and at least 1,000.
  std::optional<Index> maxiter = std::nullopt;
  /// The length of a cycle of gmres: from 1 to 1,000. If this and `deflation` are left as they are,
  /// multigrid on a large and very sparse matrix gets a shorter one, to save memory.
  Index restart = 30;
  /// In seconds, for each solve. It is checked between batches of iterations and between attempts.
  std::optional<double> time_limit = std::nullopt;
  /// Called every few iterations; returning false cancels the solve. An exception from it reaches
  /// the caller of `solve` and leaves the solver usable. It must not use this solver.
  std::function<bool(const Progress&)> callback = nullptr;

  /// Of a singular matrix: "auto", "none", "constant", or up to 16 vectors as columns. Each counts
  /// apart on each connected part of the matrix where A times it vanishes. x is orthogonal to them.
  /// "auto" is "constant" if the rows of some part sum to zero.
  std::variant<std::string, Dense> nullspace = "auto";

  // The rest concern amg. Arrays may be on any device.

  /// Up to 16 vectors, as columns, that A nearly annihilates. The default is those of `nullspace`,
  /// or else a constant for each of a node's unknowns.
  std::optional<Dense> near_nullspace = std::nullopt;
  /// In its place: a row of 2 or 3 for each node, from which the rigid-body modes are made.
  /// Multipliers and pressures have none. With `gradient`, a row for each vertex.
  std::optional<Dense> coordinates = std::nullopt;
  /// Unknowns for each node, which are numbered together: at most 16, or 0 to detect it.
  Index block_size = 0;
  /// "auto", "aggregation", "unsmoothed" or "classical".
  std::string coarsening = "auto";
  /// "auto", "chebyshev" or "l1_jacobi".
  std::string smoother = "auto";
  /// Of the cycle: "single", "double", or "auto", which is single until a solve stagnates.
  std::string precision = "auto";
  /// What `update` does with the hierarchy: "keep" it, "refresh" its numbers, "rebuild" it, or
  /// "auto", which decides from the diagonal and the iteration counts.
  std::string reuse = "auto";

  /// "error", or "residual" to call an answer converged by its residual alone, as SciPy does. The
  /// report's `error` is then NaN.
  std::string verify = "error";

  /// In place of `preconditioner`: one with parameters, or one that is made of others.
  Node tree = {};

  /// An integer label for each unknown, in one column: the same for those of one physical field.
  std::optional<Dense> fields = std::nullopt;
  /// For edge elements: edges by vertices, with -1 at each edge's start and 1 at its end. The
  /// vertices are the rows of `coordinates`, and fixed ones may be left out of both.
  std::optional<Csr> gradient = std::nullopt;

  /// How many of a gmres cycle's `restart` vectors are kept from the last cycle: from 0, for plain
  /// restarts, to 8. By default a third.
  std::optional<Index> deflation = std::nullopt;

  /// "auto" starts a solve from a combination of the solver's last answers, where that pays. With
  /// "none" it starts from x0 or zero.
  std::string warm_start = "auto";

  /// Sets one of the options above, `callback`, operators, arrays and matrices apart, from text.
  /// Throws ValueError for an unknown name or a bad value, with the nearest right one. A name such
  /// as "preconditioner.degree" sets an entry of the tree, which the solver checks.
  void set(std::string_view name, std::string_view value);
};

/// How one right-hand side ended.
struct Outcome {
  bool converged = false;
  /// On success "tolerance" or "precision_limit". On failure "precision_limit", "maxiter",
  /// "time_limit", "indefinite", "breakdown", "diverged", "stagnation", "inconsistent" or
  /// "cancelled". Empty before the first solve.
  std::string reason;
  Index iterations = 0;
  /// |b - A x| / |b|, recomputed in double precision; 0 where b is zero.
  double residual = 0;
  /// An estimate of x's largest error, over its largest element, in the field where that is worst.
  double error = 0;
};

/// One method and preconditioner that a solve tried, from the best answer of those before it.
struct Attempt {
  std::string method;
  /// Also "operator" for the caller's own, "equilibration" for the scaling that auto gives minres,
  /// and "regularised" for the direct solver's least squares on a singular matrix.
  std::string preconditioner;
  Index iterations = 0;
  /// The relative residual of the best answer at its end.
  double residual = 0;
  /// As an Outcome's; or "slow" if it was left for a cheaper one, or "refused" if it could not be
  /// set up.
  std::string reason;
  /// With any set-up that the solve did for it.
  double seconds = 0;
};

/// With several right-hand sides, the Outcome and the history are those of the worst column,
/// except that `iterations` and `error` are the greatest of any.
struct Report : Outcome {
  /// The outcome as a sentence, with advice after a failure.
  std::string message;
  /// Those of the last attempt.
  std::string method;
  std::string preconditioner;
  /// Why they were chosen, as a sentence.
  std::string rationale;
  /// In order. There are none if the starting guess was good enough.
  std::vector<Attempt> attempts;
  std::string device;
  /// The constructor or the latest `update`.
  double setup_seconds = 0;
  double solve_seconds = 0;
  /// The method's estimate of the relative residual, at the start and after each iteration.
  std::vector<double> history;
  /// The relative residual that rtol and atol came to; 0 where b is zero.
  double tolerance = 0;
  /// One for each right-hand side.
  std::vector<Outcome> columns;
  /// It has no levels unless the preconditioner is amg.
  Hierarchy hierarchy;
  /// What the latest `update`, or a solve after it, did with the preconditioner: "keep", "refresh"
  /// or "rebuild". Empty before the first update.
  std::string reuse;
  /// The preconditioner as it was stated or chosen. As an option, with `method`, it repeats the
  /// last attempt.
  Node tree;
};

/// A solve that did not meet its tolerance.
class SPARSA_API ConvergenceError : public Error {
 public:
  ConvergenceError(Report report, Dense x);
  const Report& report() const { return *report_; }
  /// The best iterate, with b's shape and device.
  const Dense& x() const { return *x_; }

 private:
  std::shared_ptr<const Report> report_;
  std::shared_ptr<const Dense> x_;
};

/// Set up once for a matrix, then solve any number of times. Threads may share one; they take
/// turns.
///
/// b and x0 may be on any device and of any type that converts to the matrix's. x has the matrix's
/// type and lives where b lives. Failure to converge throws ConvergenceError.
class SPARSA_API Solver {
 public:
  /// Throws ValueError, with the reason, for a matrix that the options do not suit.
  explicit Solver(const Csr& a, const SolverOptions& options = {});
  /// Works on the operator's device, by a Krylov method, and takes a stated method on trust. The
  /// preconditioner must not need entries. It has no `update` and no `nullspace`.
  explicit Solver(const LinearOperator& a, const SolverOptions& options = {});
  Solver(Solver&&) noexcept;
  Solver& operator=(Solver&&) noexcept;
  ~Solver();

  /// Solves op(A) x = b. Every `op` uses the one set-up. Unless the matrix is Hermitian, the
  /// caller's operators then need their adjoints, or this throws ValueError.
  Vector solve(const Vector& b, Op op = Op::none);
  Vector solve(const Vector& b, const Vector& x0, Op op = Op::none);
  /// One system for each column of b.
  Dense solve(const Dense& b, Op op = Op::none);
  Dense solve(const Dense& b, const Dense& x0, Op op = Op::none);

  /// Solves into the caller's memory, on any device, and returns this solve's report. x has the
  /// matrix's type and b's shape, and may be the same memory as b or x0. After a ConvergenceError
  /// it holds the best iterate.
  ///
  /// In a Context that is being captured it only queues the solve, and the reason is "captured".
  Report solve_into(ConstView b, View x, std::optional<ConstView> x0 = std::nullopt,
                    Op op = Op::none);

  /// New values for the same pattern, in the order that Csr::with_values takes. The matrix given
  /// to the constructor is not changed. If it throws, the solver keeps the old values. If only
  /// the preconditioner lacks memory, the next solve tries to build it again.
  void update(ConstView values);
  /// The values of a matrix that has the same pattern.
  void update(const Csr& a);

  /// Later solves call `observer`, unless it is empty, after every iteration, and so wait for the
  /// device each time. The iterate of gmres moves only when a cycle ends, and more than 32 columns
  /// are solved and shown 32 at a time. The rules for `callback` hold for it too.
  void observe(Observer observer);

  /// For another solver's preconditioner. It keeps this one's state alive, and sees its updates.
  /// With a stated method and maxiter, and no time limit or callback, it takes up to so many steps,
  /// unchecked; otherwise it solves.
  LinearOperator as_operator() const;

  /// Of the latest solve. Before the first, only the set-up's fields are filled.
  Report report() const;
  /// The matrix with its latest values, on this device. It takes values in the order of the first.
  /// A solver of an operator has none, and throws ValueError.
  Csr matrix() const;
  Index rows() const;
  Dtype dtype() const;
  Device device() const;

 private:
  struct State;
  State& state() const;
  std::shared_ptr<State> state_;
};

/// Solver(a, options).solve(b).
SPARSA_API Vector solve(const Csr& a, const Vector& b, const SolverOptions& options = {});
SPARSA_API Vector solve(const LinearOperator& a, const Vector& b,
                        const SolverOptions& options = {});

}  // namespace sparsa
