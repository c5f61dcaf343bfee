// Holds a block of right-hand sides and their answers, and measures how good the answers are.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "kernels/verify.hpp"
#include "matrix/matrix_operator.hpp"
#include "solve/nullspace.hpp"

namespace sparsa::detail {

class Verifier {
 public:
  using Checks = std::vector<kernels::ColumnCheck>;

  /// `a` multiplies by `matrix`, or is the caller's operator that the matrix stands in for. If the
  /// inspection has a halo it is a DividedOperator, and the calls that measure are collective.
  /// `nullspace` is that of the matrix, and `left_nullspace` that of its adjoint; each is null if
  /// it is not known. The arguments outlive this.
  Verifier(Operator& a, const Matrix& matrix, const Inspection& inspection, Nullspace* nullspace,
           Nullspace* left_nullspace, const Reducer& reducer, int columns);

  /// Takes b and the starting guess, solves the guess's Dirichlet rows, removes its part in the
  /// null space, and measures it. A guess so far off that zero is nearer is dropped. Throws
  /// ValueError for a value that is not finite; the message counts columns from `first_column`, if
  /// there is one. If `conjugated`, it takes the conjugates of both.
  Checks load(ConstView b, std::optional<ConstView> x0, std::optional<Index> first_column,
              bool conjugated);

  /// Turns the residuals into those of the rows scaled to unit norm, in the weighted scale.
  void weigh_residual();
  /// Adds `correction` to x in the columns whose bits are set, and measures again. It is `weighted`
  /// if the residuals were.
  Checks correct(std::uint32_t columns, bool weighted);
  /// What `correct` would make of x, for the correction that `write` puts in a block.
  View preview(std::uint32_t columns, bool weighted, const std::function<void(View)>& write);
  /// Takes back the latest correction in one column.
  void undo(int column);
  /// Keeps a copy of one column of x, and puts it back.
  void set_aside(int column);
  void take_back(int column);
  /// Starts from zero again in the columns whose bits are set, and measures.
  Checks start_over(std::uint32_t columns);
  /// Makes the residuals those of x again, after an `undo` or a run.
  void remeasure() { measure(Product::plain); }
  /// The latest checks, with their magnitudes. It may overwrite the residuals and corrections.
  Checks measure_terms();

  /// The answers so far.
  View x() const { return x_; }
  /// Their scaled residuals, and room for the method's solution of A correction = residual.
  View residual() const { return residual_; }
  View correction() const { return correction_; }

 private:
  /// How A x is formed.
  enum class Product { zero, plain, accurate };

  void solve_dirichlet_rows(View x);
  void add_correction(std::uint32_t columns, bool weighted, View correction, View x);
  /// Throws ValueError for what `load` found not finite.
  void require_finite(const Checks& checks, std::optional<ConstView> x0,
                      std::optional<Index> first_column) const;
  Checks measure(Product product);
  /// Measures again, accurately, if a residual is so small that rounding may have made it so.
  Checks audit(Checks checks);
  Checks fetch_checks() const;
  void share_x() const;
  /// What no A x can reach, or null if that is not known.
  Nullspace* beyond_range() const {
    return left_nullspace_ == nullptr && inspection_.hermitian() ? nullspace_ : left_nullspace_;
  }

  Operator& a_;
  /// What multiplies by the stored matrix, if there is one.
  MatrixOperator* stored_;
  const Matrix& matrix_;
  const Inspection& inspection_;
  Nullspace* nullspace_;
  Nullspace* left_nullspace_;
  const Reducer& reducer_;
  int columns_;
  /// In double precision whatever the matrix is, so that the answer is judged by the caller's b.
  Block b_;
  /// With room for the ghosts after it.
  Block x_;
  Block residual_;
  Block correction_;
  Block aside_;
  Block preview_x_;
  Block preview_correction_;
  Buffer checks_;
};

}  // namespace sparsa::detail
