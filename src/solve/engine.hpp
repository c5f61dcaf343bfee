// A solver's matrix, preconditioner and work space, on its device.
#pragma once

#include <array>
#include <sparsa/solver.hpp>

#include "krylov/fixed_solve.hpp"
#include "solve/adjoint.hpp"
#include "solve/krylov_solver.hpp"
#include "solve/preconditioning.hpp"
#include "solve/verify/refinement.hpp"
#include "solve/warm_start.hpp"

namespace sparsa::detail {

class Engine final : private Planner {
 public:
  /// The matrix is square and the options are valid. Throws ValueError if they do not suit it. With
  /// a `product`, the matrix only stands in for that. With a `halo` it is one rank's rows, the
  /// reducer is that halo's, and all that computes is collective; if such a call throws after the
  /// input was accepted, the ranks' engines may differ, and must be discarded.
  Engine(const Matrix& a, const SolverOptions& options, Reducer reducer = {},
         std::optional<LinearOperator> product = std::nullopt, HaloPtr halo = nullptr);

  /// Sets the method, the preconditioner and its tree, the rationale, the hierarchy and the reuse:
  /// those with which the latest set-up, update or solve ended.
  void describe(Report& report) const;
  /// The same after a solve, with its attempts and its outcome.
  void describe(Report& report, const std::vector<ColumnResult>& results) const;
  const Matrix& matrix() const { return preconditioning_.matrix(); }
  const ResolvedOptions& resolved() const { return preconditioning_.resolved(); }

  void observe(Observer observer) { observer_ = std::move(observer); }

  /// Takes new stored values, packed and on the device. If it throws, the old ones stay.
  void update(ConstView values);

  /// The views are valid, and of one shape. x is written only after b and x0 have been read. A
  /// solve `in_sequence` may start from the answers of earlier such solves.
  std::vector<ColumnResult> solve(ConstView b, View x, std::optional<ConstView> x0, Op op,
                                  bool in_sequence = false);

  /// As `queue_solve`, by the choice with which the latest solve ended, and to its residual. Throws
  /// DeviceError unless that was of as many columns, and the choice needs no host.
  void queue(ConstView b, View x, std::optional<ConstView> x0, Op op, const Outcome& last);

  /// That of the present choice, or its adjoint, for another library's iteration. Null for none.
  Operator* preconditioner(bool adjoint);
  /// Another library's iteration cannot fall back. So if the choice is in doubt, this solves for
  /// the b of a rough x, and ends with a choice that works.
  void try_out();
  /// To within rounding, the columns of Dirichlet rows included.
  bool has_hermitian_matrix() const {
    return analysis().hermitian() && analysis().dirichlet_row < 0;
  }

  /// As Lender's. The operator takes the stated number of steps of the present choice.
  Operator& lend(int columns, bool adjoint);
  std::uint64_t generation() const { return generation_; }

 private:
  const Choice& choice() const override { return fallback_.choice(); }
  RunPolicy policy() override;
  void run(std::vector<ColumnRun>& runs, const std::function<bool()>& keep_going) override;
  void peek(View correction) const override {
    workspaces_[adjoint_posed_ ? 1 : 0].krylov->peek(correction);
  }
  bool outpaced(const ColumnRun& run) override;
  bool precondition() override { return krylov().precondition(); }
  Block left_null_vector(StoppingCriteria& stopping) override;
  bool fall_back(const ConvergenceTest& failed, std::vector<AttemptRecord>& attempts) override;

  const Analysis& analysis() const { return preconditioning_.analysis(); }
  /// Of the matrix that is being solved with: A, or A^H.
  const Analysis& posed() const { return adjoint_posed_ ? adjoint_->analysis() : analysis(); }
  /// Null if none is known.
  Nullspace* nullspace() const;
  /// Selects A or A^H. The transpose is solved as the adjoint, with b and x conjugated.
  void pose(Op op);
  bool expands();
  double direct_price();
  /// Whether factors that were chosen for a stated method are unfit for it. Collective.
  bool factors_mislead();
  /// Makes what is missing of the preconditioner and the product's plan.
  void prepare();
  /// Falls back to the next candidate if `work` throws because the matrix cannot be factored.
  void unless_unfactorable(const std::function<void()>& work);
  void use_width(int columns);
  Verifier& verifier(int columns);
  bool runs_on_adjoint() const { return adjoint_posed_ && !adjoint_->runs_on_original(); }
  /// The matrix and the preconditioner on which a method runs, as the system is posed.
  std::pair<Operator&, Operator*> operators();
  KrylovSolver& krylov();
  KrylovSolver::Recipe recipe();
  std::unique_ptr<KrylovSolver> make_krylov(KrylovSolver::Recipe recipe, const Verifier& verifier);
  Trust trust() const;
  /// Whether the matrix is known to be singular to working precision.
  bool singular();
  void drop_krylov_solvers();
  void drop_workspace();
  void forget_if_fruitless();
  Goal goal(bool guessed) const;
  WarmStart::Terms warm_terms(bool in_sequence) const;
  void name_inconsistency(std::vector<ColumnResult>& results) const;
  void seek_missing_hints();
  void learn_from(const std::vector<ColumnResult>& results);

  std::optional<double> rtol_;
  double atol_;
  std::optional<Index> maxiter_;
  std::optional<double> time_limit_;
  std::function<bool(const Progress&)> callback_;
  Observer observer_;
  Reducer reducer_;

  Preconditioning preconditioning_;
  Costs costs_;
  FallbackPolicy fallback_;
  std::unique_ptr<Nullspace> nullspace_;
  std::unique_ptr<Operator> a_;
  /// The sign of a definite operator, found when cg first needs it.
  std::optional<double> sign_;
  /// Made by the first solve that needs it, and brought up to date by the first after an update.
  std::unique_ptr<AdjointSystem> adjoint_;
  bool adjoint_stale_ = true;
  bool adjoint_posed_ = false;
  /// For blocks of one width. The Krylov solver works on the verifier's blocks.
  struct Workspace {
    std::unique_ptr<Verifier> verifier;
    std::unique_ptr<KrylovSolver> krylov;
    std::unique_ptr<FixedSolve> lent;
  };
  /// For A and for A^H. They have one width, as the graphs of both hold the preconditioner's work
  /// space.
  std::array<Workspace, 2> workspaces_;
  /// For solves with A, and for the others.
  std::array<WarmStart, 2> warm_starts_;
  int width_ = 0;
  std::uint64_t generation_ = 0;
  Workspace& workspace() { return workspaces_[adjoint_posed_ ? 1 : 0]; }

  /// Whether these values were found singular, by an abandoned factorisation or by a search.
  bool singular_ = false;
  bool singular_factors_ = false;
  /// What a search has found, for A and for A^H.
  std::array<Block, 2> null_vectors_;
  /// Of the latest solve: whether it fell back, and whether it failed even so.
  bool fell_back_ = false;
  bool fallbacks_failed_ = false;
  std::vector<AttemptRecord> attempts_;
  /// Of the present attempt.
  int runs_ = 0;
  /// Why it could not turn to the direct solver; empty if it did not try.
  std::string refusal_;
  /// Once a solve has been hard: what the rationale says of hints.
  std::optional<std::string> missing_hints_;
};

}  // namespace sparsa::detail
