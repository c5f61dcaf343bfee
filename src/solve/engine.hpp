// A solver's matrix, preconditioner and work space, on its device.
#pragma once

#include <sparsa/solver.hpp>

#include "precond/preconditioner.hpp"
#include "solve/inspect.hpp"
#include "solve/refinement.hpp"

namespace sparsa::detail {

class Engine {
 public:
  /// The matrix is square and the options are valid. Throws ValueError if no method suits it.
  Engine(const Matrix& a, SolverOptions options, Reducer reducer = {});

  const Matrix& matrix() const { return a_->matrix(); }
  const std::string& method() const { return options_.method; }
  const std::string& preconditioner() const { return options_.preconditioner; }

  /// `write` fills a vector of new stored values. If they are refused, the old ones stay.
  void update(const std::function<void(View)>& write);

  /// The views are valid, and of one shape. x is written only after b and x0 have been read.
  std::vector<ColumnResult> solve(ConstView b, View x, std::optional<ConstView> x0);

 private:
  /// For blocks of one width.
  struct Workspace {
    Workspace(Engine& engine, int columns);
    Verifier verifier;
    Iteration iteration;
  };

  double sign() const { return inspection_.negative_diagonal_row >= 0 ? -1 : 1; }
  Goal goal() const;
  Workspace& workspace(int columns);

  /// With "auto" resolved.
  SolverOptions options_;
  Reducer reducer_;
  Inspection inspection_;
  std::unique_ptr<MatrixOperator> a_;
  std::unique_ptr<Preconditioner> preconditioner_;
  std::unique_ptr<Workspace> workspace_;

  /// From the first update on: where new values wait until they are accepted. Until then the
  /// matrix's values are the caller's, and are never written.
  struct Candidate {
    Matrix matrix;
    Inspection inspection;
  };
  std::unique_ptr<Candidate> candidate_;
  bool owns_values_ = false;
};

}  // namespace sparsa::detail
