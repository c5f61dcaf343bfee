#include "solve/krylov_solver.hpp"

#include "precond/renumbered.hpp"

namespace sparsa::detail {

KrylovSolver::KrylovSolver(Recipe recipe, Settings settings, Operator& a, Operator* preconditioner,
                           bool is_made_from_a, Loans& loans, const Reducer& reducer, View r,
                           View x)
    : recipe_(recipe), preconditioner_(preconditioner), r_(r), x_(x) {
  if (recipe_.method->is_direct()) return;
  Operator* product = &a;
  auto* renumbered = dynamic_cast<Renumbered*>(preconditioner);
  if (renumbered != nullptr && is_made_from_a && !recipe_.stepwise) {
    renumbered->reserve(static_cast<int>(r.cols));
    numbering_ = &renumbered->numbering();
    product = &renumbered->product();
    preconditioner = &renumbered->inner();
    std::swap(r, x);
  }
  if (recipe_.weighted) {
    weights_ = Block(r.device, Dtype::float64, r.rows);
    weighted_a_ = std::make_unique<Weighted>(*product, Weighted::Role::matrix, weights_, r.dtype);
    if (preconditioner != nullptr) {
      weighted_preconditioner_ = std::make_unique<Weighted>(
          *preconditioner, Weighted::Role::preconditioner, weights_, r.dtype);
      preconditioner = weighted_preconditioner_.get();
    }
  }
  const IterationSetup setup{recipe_.method->make,
                             weighted_a_ ? *weighted_a_ : *product,
                             preconditioner,
                             recipe_.sign,
                             reducer,
                             std::move(settings),
                             recipe_.stepwise,
                             &loans};
  iteration_ = std::make_unique<Iteration>(setup, r, x);
}

bool KrylovSolver::precondition() const {
  if (preconditioner_ == nullptr) return false;
  preconditioner_->calibrate(r_);
  preconditioner_->apply(r_, x_);
  return true;
}

void KrylovSolver::run(std::vector<ColumnRun>& runs, const Block& weights,
                       const std::function<bool()>& keep_going) {
  if (numbering_ != nullptr) {
    if (recipe_.weighted) numbering_->to_new(weights, weights_);
    numbering_->to_new(r_, x_);
    iteration_->run(runs, keep_going);
    return numbering_->to_old(r_, x_);
  }
  if (recipe_.weighted) copy_unchecked(weights, weights_);
  if (iteration_) return iteration_->run(runs, keep_going);

  preconditioner_->apply(r_, x_);
  for (ColumnRun& run : runs) {
    if (run.stop != kernels::Stop::running) continue;
    run.stop = kernels::Stop::target;
    ++run.iterations;
  }
}

}  // namespace sparsa::detail
