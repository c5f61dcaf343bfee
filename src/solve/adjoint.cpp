#include "solve/adjoint.hpp"

#include "analysis/saddle_point.hpp"
#include "operator/given_operator.hpp"

namespace sparsa::detail {

AdjointSystem::AdjointSystem(const Matrix& a, const std::optional<LinearOperator>& product)
    : matrix_(product ? a : transposed(a, true)), analysis_(a.device(), a.dtype, a.rows()) {
  if (product) {
    product_ = std::make_unique<GivenOperator>(product->adjoint());
    analysis_.assume_plain();
  } else {
    product_ = std::make_unique<MatrixOperator>(SpmvPlan(matrix_));
  }
}

bool AdjointSystem::follow(const Matrix& a, const Analysis& original, const Nullspace* nullspace) {
  auto* stored = dynamic_cast<MatrixOperator*>(product_.get());
  if (stored == nullptr) return true;
  transpose_values(a, true, matrix_);
  stored->plan().refresh();
  analysis_.run(matrix_);
  weigh_lone_constraints(matrix_, analysis_);

  const bool hermitian = original.hermitian();
  const bool conjugates = original.complex_symmetric() && original.dirichlet_row >= 0;
  const bool mirrored = hermitian || conjugates;
  if (conjugates && !conjugate_preconditioner_) {
    conjugate_a_ = std::make_unique<ConjugateOf>(a.device(), a.dtype, a.rows());
    conjugate_preconditioner_ = std::make_unique<ConjugateOf>(a.device(), a.dtype, a.rows());
  }
  analysis_.dirichlet_row = mirrored ? original.dirichlet_row : -1;
  analysis_.dirichlet_rows_last = true;
  if (mirrored) {
    copy_bytes(analysis_.kinds.as(), a.device(), original.kinds.as(), a.device(),
               original.kinds.bytes());
  } else {
    // M^H does not preserve zeros in the Dirichlet rows, so all rows are treated as coupled.
    analysis_.kinds.fill(static_cast<unsigned char>(kernels::RowKind::coupled));
  }
  const bool shared =
      nullspace != nullptr && (hermitian || nullspace->vanishes_under(matrix_, analysis_));
  const bool same =
      mirrored == runs_on_original_ && conjugates == conjugates_ && shared == shares_nullspace_;
  runs_on_original_ = mirrored;
  conjugates_ = conjugates;
  shares_nullspace_ = shared;
  return same;
}

std::pair<Operator&, Operator*> AdjointSystem::from_original(Operator& a,
                                                             Operator* preconditioner) {
  if (!conjugates_) return {a, preconditioner};
  return {conjugate_a_->of(a),
          preconditioner != nullptr ? &conjugate_preconditioner_->of(*preconditioner) : nullptr};
}

}  // namespace sparsa::detail
