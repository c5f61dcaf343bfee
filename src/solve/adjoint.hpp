// What solving with A^H takes beside the set-up for A.
#pragma once

#include <optional>
#include <sparsa/operator.hpp>

#include "operator/conjugate.hpp"
#include "solve/nullspace.hpp"

namespace sparsa::detail {

/// A^H, as a verifier needs it.
///
/// If A is Hermitian but for rounding or for the columns of its Dirichlet rows, a method runs on A
/// and its preconditioner as they are, and only the residuals are those of A^H. The unknowns of the
/// Dirichlet rows then come last, not first. If A is complex symmetric and has such rows, the same
/// holds with the conjugates of A and its preconditioner.
class AdjointSystem {
 public:
  /// With a `product`, the matrix only stands in for that. Throws ValueError if it has no adjoint.
  AdjointSystem(const Matrix& a, const std::optional<LinearOperator>& product);

  /// Takes up A's values, in place, and what is known of them. It must come before the rest.
  /// Returns false if `runs_on_original` or `shares_nullspace` has changed.
  bool follow(const Matrix& a, const Analysis& original, const Nullspace* nullspace);

  const Matrix& matrix() const { return matrix_; }
  const Analysis& analysis() const { return analysis_; }
  Operator& product() { return *product_; }
  bool runs_on_original() const { return runs_on_original_; }
  /// What a method then runs on, given A and its preconditioner, which may be null.
  std::pair<Operator&, Operator*> from_original(Operator& a, Operator* preconditioner);
  /// Whether A's null vectors also are those of A^H.
  bool shares_nullspace() const { return shares_nullspace_; }

 private:
  Matrix matrix_;
  Analysis analysis_;
  std::unique_ptr<Operator> product_;
  bool runs_on_original_ = false;
  bool conjugates_ = false;
  std::unique_ptr<ConjugateOf> conjugate_a_;
  std::unique_ptr<ConjugateOf> conjugate_preconditioner_;
  bool shares_nullspace_ = false;
};

}  // namespace sparsa::detail
