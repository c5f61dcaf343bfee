// A solver's matrix, preconditioner and work space, on its device.
#pragma once

#include <sparsa/solver.hpp>

#include "solve/preconditioning.hpp"
#include "solve/refinement.hpp"

namespace sparsa::detail {

class Engine final : private Strategy {
 public:
  /// The matrix is square and the options are valid. Throws ValueError if they do not suit it.
  Engine(const Matrix& a, const SolverOptions& options, Reducer reducer = {});

  /// Sets the method, the preconditioner, the hierarchy and the reuse: those with which the latest
  /// set-up, update or solve ended.
  void describe(Report& report) const;

  /// Takes new stored values, packed and on the device. If it throws, the old ones stay.
  void update(ConstView values);

  /// The views are valid, and of one shape. x is written only after b and x0 have been read.
  std::vector<ColumnResult> solve(ConstView b, View x, std::optional<ConstView> x0);

 private:
  Iteration& iteration() override;
  bool error_always_falls() const override { return preconditioning_.choice().method == "cg"; }
  Index patience() const override { return preconditioning_.patience(); }
  Index allowance(double digits) const override { return preconditioning_.allowance(digits); }
  bool remedy() override;

  /// Makes what is missing of the preconditioner and the product's plan.
  void prepare();
  Verifier& verifier(int columns);
  void drop_workspace();
  Goal goal() const;
  void learn_from(const std::vector<ColumnResult>& results);

  std::optional<double> rtol_;
  double atol_;
  std::optional<Index> maxiter_;
  std::function<bool(const Progress&)> progress_;
  Reducer reducer_;

  Preconditioning preconditioning_;
  std::unique_ptr<Nullspace> nullspace_;
  std::unique_ptr<MatrixOperator> a_;
  /// For blocks of one width. The iteration works on the verifier's.
  std::unique_ptr<Verifier> verifier_;
  std::unique_ptr<Iteration> iteration_;

  /// Of the latest solve: whether it tried a remedy, and whether it failed even so.
  bool remedied_ = false;
  bool remedies_failed_ = false;
};

}  // namespace sparsa::detail
