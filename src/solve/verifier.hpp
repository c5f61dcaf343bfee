// Holds a block of right-hand sides and their answers, and measures how good the answers are.
#pragma once

#include <optional>
#include <vector>

#include "kernels/verify.hpp"
#include "matrix/matrix_operator.hpp"
#include "solve/nullspace.hpp"

namespace sparsa::detail {

class Verifier {
 public:
  using Checks = std::vector<kernels::ColumnCheck>;

  /// `nullspace` is null if none is known. The arguments outlive this.
  Verifier(MatrixOperator& a, const Inspection& inspection, Nullspace* nullspace,
           const Reducer& reducer, int columns);

  /// Takes b and the starting guess, solves the guess's Dirichlet rows, removes its part in the
  /// null space, and measures it. Throws ValueError for a value that is not finite; the message
  /// counts columns from `first_column`, if there is one.
  Checks load(ConstView b, std::optional<ConstView> x0, std::optional<Index> first_column);

  /// Adds `correction` to x in the columns whose bits are set, and measures again.
  Checks correct(std::uint32_t columns);
  /// Takes back the latest correction in one column.
  void undo(int column);
  /// Makes the residuals those of x again, after an `undo` or a run.
  void remeasure() { measure(false); }
  /// The latest checks, with their `magnitude`.
  Checks measure_terms();

  /// The answers so far.
  View x() const { return x_; }
  /// Their scaled residuals, and room for the method's solution of A correction = residual.
  View residual() const { return residual_; }
  View correction() const { return correction_; }

 private:
  Checks measure(bool from_zero);
  Checks fetch_checks() const;
  /// Only then is the null space also what no A x can reach.
  bool knows_range() const { return nullspace_ != nullptr && inspection_.hermitian(); }

  MatrixOperator& a_;
  const Inspection& inspection_;
  Nullspace* nullspace_;
  const Reducer& reducer_;
  int columns_;
  /// In double precision whatever the matrix is, so that the answer is judged by the caller's b.
  Block b_;
  Block x_;
  Block residual_;
  Block correction_;
  Buffer checks_;
};

}  // namespace sparsa::detail
