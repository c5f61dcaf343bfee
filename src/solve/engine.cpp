#include "solve/engine.hpp"

#include <algorithm>

#include "device/dispatch.hpp"
#include "precond/jacobi.hpp"

namespace sparsa::detail {

Engine::Engine(const Matrix& a, SolverOptions options, Reducer reducer)
    : options_(std::move(options)),
      reducer_(std::move(reducer)),
      inspection_(a.device(), a.dtype, a.rows()) {
  inspection_.run(a);
  require_cg_suits(a, inspection_);
  options_.method = "cg";
  if (options_.preconditioner == "auto") options_.preconditioner = "jacobi";
  a_ = std::make_unique<MatrixOperator>(SpmvPlan(a));
  if (options_.preconditioner == "jacobi") {
    preconditioner_ = std::make_unique<Jacobi>(inspection_.diagonal);
  }
}

void Engine::update(const std::function<void(View)>& write) {
  const PatternPtr pattern = matrix().pattern;
  const Dtype dtype = matrix().dtype;
  if (!candidate_) {
    candidate_ = std::make_unique<Candidate>(Candidate{
        allocate_values(pattern, dtype), Inspection(pattern->device, dtype, pattern->rows)});
  }
  write(candidate_->matrix.value_view());
  candidate_->inspection.run(candidate_->matrix);
  require_cg_suits(candidate_->matrix, candidate_->inspection);

  if (owns_values_) {
    copy_unchecked(candidate_->matrix.value_view(), matrix().value_view());
    a_->plan().refresh();
  } else {
    const Matrix own{pattern, dtype, packed_copy(candidate_->matrix.value_view()).buffer};
    auto replacement = std::make_unique<MatrixOperator>(SpmvPlan(own));
    workspace_.reset();
    a_ = std::move(replacement);
    owns_values_ = true;
  }
  const double old_sign = sign();
  inspection_.assign(candidate_->inspection);
  if (sign() != old_sign) workspace_.reset();
  if (preconditioner_ && !preconditioner_->refresh(matrix())) workspace_.reset();
}

Engine::Workspace::Workspace(Engine& engine, int columns)
    : verifier(*engine.a_, engine.inspection_.weights, engine.reducer_, columns),
      iteration({make_cg, *engine.a_, engine.preconditioner_.get(), engine.sign(), engine.reducer_},
                verifier.residual(), verifier.correction()) {}

Engine::Workspace& Engine::workspace(int columns) {
  if (!workspace_ || workspace_->verifier.x().cols != columns) {
    workspace_.reset();
    workspace_ = std::make_unique<Workspace>(*this, columns);
  }
  return *workspace_;
}

Goal Engine::goal() const {
  const Dtype dtype = matrix().dtype;
  return {.rtol = options_.rtol.value_or(is_single(dtype) ? 1e-5 : 1e-8),
          .atol = options_.atol,
          .floor_suffices = !options_.rtol && options_.atol == 0,
          .maxiter = options_.maxiter.value_or(std::max<Index>(10 * matrix().rows(), 1000)),
          .epsilon = epsilon_of(dtype),
          .heaviest_weight = inspection_.heaviest_weight};
}

std::vector<ColumnResult> Engine::solve(ConstView b, View x, std::optional<ConstView> x0) {
  // Wide blocks go in panels, and into a copy, so that a refused panel leaves x as it was.
  const StagedOutput output(x, b.cols <= kernels::max_columns, false);
  bool cancelled = false;
  const std::function<bool(const Progress&)> progress = [&](const Progress& now) {
    cancelled = cancelled || (options_.progress && !options_.progress(now));
    return !cancelled;
  };

  std::vector<ColumnResult> results;
  for (Index first = 0; first < b.cols; first += kernels::max_columns) {
    const Index width = std::min<Index>(kernels::max_columns, b.cols - first);
    Workspace& space = workspace(static_cast<int>(width));
    const Verifier::Checks checks = space.verifier.load(
        b.columns(first, width), x0 ? std::optional(x0->columns(first, width)) : std::nullopt,
        b.cols > 1 ? std::optional(first) : std::nullopt);
    std::ranges::move(refine(space.verifier, space.iteration, checks, goal(), progress),
                      std::back_inserter(results));
    copy_unchecked(space.verifier.x(), output.view().columns(first, width));
  }
  output.commit();
  return results;
}

}  // namespace sparsa::detail
