#include "solve/krylov_solver.hpp"

namespace sparsa::detail {

KrylovSolver::KrylovSolver(Recipe recipe, Settings settings, Operator& a, Operator* preconditioner,
                           Loans& loans, const Reducer& reducer, View r, View x)
    : recipe_(recipe), preconditioner_(preconditioner), r_(r), x_(x) {
  if (recipe_.method->is_direct()) return;
  if (recipe_.weighted) {
    weights_ = Block(r.device, Dtype::float64, r.rows);
    weighted_a_ = std::make_unique<Weighted>(a, Weighted::Role::matrix, weights_, r.dtype);
    if (preconditioner != nullptr) {
      weighted_preconditioner_ = std::make_unique<Weighted>(
          *preconditioner, Weighted::Role::preconditioner, weights_, r.dtype);
      preconditioner = weighted_preconditioner_.get();
    }
  }
  const IterationSetup setup{recipe_.method->make,
                             weighted_a_ ? *weighted_a_ : a,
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
