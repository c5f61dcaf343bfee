// Holds a block of right-hand sides and their answers, and measures how good the answers are.
#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <vector>

#include "operator/matrix_operator.hpp"
#include "solve/nullspace.hpp"
#include "solve/verify/fields.hpp"
#include "solve/verify/kernels/verify.hpp"

namespace sparsa::detail {

class Verifier {
 public:
  using Checks = std::vector<kernels::ColumnCheck>;

  /// `a` multiplies by `matrix`, or is the caller's operator that the matrix stands in for. If the
  /// analysis has a halo, `a` is a DividedOperator, and the calls that measure are collective.
  /// `nullspace` is that of the matrix, and `left_nullspace` that of its adjoint; each is null if
  /// it is not known. The arguments outlive this.
  Verifier(Operator& a, const Matrix& matrix, const Analysis& analysis, Nullspace* nullspace,
           Nullspace* left_nullspace, const Reducer& reducer, int columns);

  /// Makes the null spaces' work space for this width again, after another verifier has used them.
  void reserve();
  /// For a matrix whose values have changed.
  void follow_matrix();

  /// Takes b and the starting guess, solves the guess's Dirichlet rows, removes its part in the
  /// null space, and measures it. A guess so far off that zero is nearer is dropped. Throws
  /// ValueError for a value that is not finite; the message counts columns from `first_column`, if
  /// there is one. If `conjugated`, it takes the conjugates of both.
  Checks load(ConstView b, std::optional<ConstView> x0, std::optional<Index> first_column,
              bool conjugated);
  /// After `load`: takes another guess in the same way, and measures it.
  Checks start_from(ConstView guess);
  /// Instead of `load`: sets b = 0 and a guess of random signs, in extended precision.
  void load_homogeneous();
  /// Until the next `load`, keeps x in extended precision, computes residuals by compensated sums,
  /// and masks the rows whose backward error is negligible.
  void extend();
  bool extended() const { return extended_; }

  /// Fills `residual` for a method. If `weighted`, it is that of the rows scaled to unit norm.
  Checks hand_over(bool weighted);
  /// Adds `correction` to x in the columns whose bits are set, and measures again. It is `weighted`
  /// if the residuals were.
  Checks correct(std::uint32_t columns, bool weighted);
  /// What `correct` would make of x, for the correction that `write` puts in a block.
  View preview(std::uint32_t columns, bool weighted, const std::function<void(View)>& write);
  /// Takes back the latest correction in these columns, and measures.
  Checks undo(std::uint32_t columns);
  /// Saves a copy of one column of x, and restores it.
  void set_aside(int column);
  void take_back(int column);
  /// Starts from zero again in the columns whose bits are set, and measures.
  Checks start_over(std::uint32_t columns);

  /// For a matrix whose diagonal dominates weakly: adds a bound on the error to the checks, if
  /// the signs of A and b allow one. It comes before the masks, and overwrites `correction`.
  void measure_bound();
  /// Lower limits on |x| in the backward error, for elements that are negligible.
  struct Floors {
    /// If a backward error exceeds this with no floors, each field gets its own.
    double needed_above = INFINITY;
    /// An operator's fields are unknown, so its floor is this fraction of the largest element.
    double of_operator = 1;
  };
  /// Adds the backward errors to the checks. It may overwrite `residual` and `correction`.
  Checks measure_backward(const Floors& floors);
  /// Adds the error indicators of `correction`, which is M times the unweighted `residual`. Call it
  /// after `measure_backward`. The arguments are kernels::MeasureChange's.
  Checks measure_change(double threshold, double noise);
  /// Sets each check's `null_b` from one vector that the adjoint annihilates.
  Checks measure_along(ConstView left_null_vector);

  /// Whether the one answer, which the matrix nearly annihilates, may be a null vector of a matrix
  /// that was then rounded.
  bool may_be_null() const;

  /// The answers so far.
  View x() const { return x_; }
  /// The residual from `hand_over`, and room for the method's solution of A correction = residual.
  View residual() const { return handed_; }
  View correction() const { return correction_; }
  /// What a method can reduce of the latest residual, times the checks' plain scale.
  ConstView scaled_residual() const { return r_; }
  const Matrix& matrix() const { return matrix_; }
  const Analysis& analysis() const { return analysis_; }

 private:
  /// How A x is formed.
  enum class Product { zero, plain, accurate };

  void measure_input(bool guessed);
  void solve_dirichlet_rows(View x);
  void add_correction(std::uint32_t columns, bool weighted, View correction, View x, bool extended);
  /// Throws ValueError for what `load` found not finite.
  void require_finite(const Checks& checks, std::optional<ConstView> x0,
                      std::optional<Index> first_column) const;
  Checks measure(Product product);
  /// Measures, and again accurately if a residual is so small that rounding may have made it so.
  Checks measure();
  Checks audit(Checks checks);
  Checks measure_backward(const double* floors, const double* probed);
  /// Estimates an operator's |A| |x| from random products, into `probed_`.
  void probe_terms(double floor);
  Checks fetch_checks() const;
  void share(const Block& block) const;
  /// A block with room for the ghosts after it.
  Block with_room(Dtype dtype) const;
  /// The orthogonal complement of A's range, or null if it is not known.
  Nullspace* beyond_range() const {
    return left_nullspace_ == nullptr && analysis_.hermitian() ? nullspace_ : left_nullspace_;
  }

  Operator& a_;
  /// What multiplies by the stored matrix, if there is one.
  MatrixOperator* stored_;
  const Matrix& matrix_;
  const Analysis& analysis_;
  Nullspace* nullspace_;
  Nullspace* left_nullspace_;
  const Reducer& reducer_;
  int columns_;
  /// In double precision whatever the matrix is, so that the answer is judged by the caller's b.
  Block b_;
  Block r_;
  Block x_;
  Block handed_;
  Block correction_;
  Buffer denominators_;
  Buffer checks_;

  /// The rest are made when first needed.
  bool extended_ = false;
  Block low_;
  Block old_low_;
  std::optional<Fields> fields_;
  /// Whether this panel has needed a floor for each field.
  bool by_fields_ = false;
  Buffer probed_;
  Block aside_;
  Block preview_x_;
  Block preview_correction_;
};

}  // namespace sparsa::detail
