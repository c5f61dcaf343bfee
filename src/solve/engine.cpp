#include "solve/engine.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "device/dispatch.hpp"

namespace sparsa::detail {

Engine::Engine(const Matrix& a, const SolverOptions& options, Reducer reducer)
    : rtol_(options.rtol),
      atol_(options.atol),
      maxiter_(options.maxiter),
      progress_(options.progress),
      reducer_(std::move(reducer)),
      preconditioning_(a, Wishes(a, options), [this] { iteration_.reset(); }) {
  if (const auto& given = preconditioning_.wishes().nullspace; given && a.rows() > 0) {
    nullspace_ = std::make_unique<Nullspace>(a, preconditioning_.inspection(), *given);
  }
  prepare();
}

void Engine::describe(Report& report) const {
  report.method = preconditioning_.choice().method;
  report.preconditioner = preconditioning_.choice().preconditioner;
  report.hierarchy = preconditioning_.hierarchy();
  report.reuse = preconditioning_.reuse();
}

void Engine::prepare() {
  // First, since making a hierarchy takes more memory than keeping one.
  preconditioning_.get();
  if (!a_) a_ = std::make_unique<MatrixOperator>(SpmvPlan(preconditioning_.matrix()));
}

void Engine::drop_workspace() {
  iteration_.reset();
  verifier_.reset();
}

void Engine::update(ConstView values) {
  const Inspection& found = preconditioning_.examine(values);
  const MatrixView trial(*preconditioning_.matrix().pattern, values);
  std::unique_ptr<Nullspace> nullspace;
  if (nullspace_ && !nullspace_->fits(trial, found)) {
    nullspace = std::make_unique<Nullspace>(trial, found, *preconditioning_.wishes().nullspace);
  }
  if (std::exchange(remedies_failed_, false)) preconditioning_.forget_remedies();
  preconditioning_.accept(values);

  if (nullspace) {
    drop_workspace();
    nullspace_ = std::move(nullspace);
  }
  if (a_ && a_->matrix().values.as() == preconditioning_.matrix().values.as()) {
    a_->plan().refresh();
  } else {
    drop_workspace();
    a_.reset();
  }
  unless_memory_lacks([&] {
    preconditioning_.follow();
    prepare();
  });
}

Verifier& Engine::verifier(int columns) {
  if (!verifier_ || verifier_->x().cols != columns) {
    drop_workspace();
    verifier_ = std::make_unique<Verifier>(*a_, preconditioning_.inspection(), nullspace_.get(),
                                           reducer_, columns);
  }
  return *verifier_;
}

Iteration& Engine::iteration() {
  if (!iteration_) {
    const MethodFactory method = preconditioning_.choice().method == "cg" ? make_cg : make_bicgstab;
    const IterationSetup setup{method, *a_, preconditioning_.get(),
                               preconditioning_.inspection().sign(), reducer_};
    iteration_ = std::make_unique<Iteration>(setup, verifier_->residual(), verifier_->correction());
  }
  return *iteration_;
}

bool Engine::remedy() {
  if (!preconditioning_.remedy()) return false;
  remedied_ = true;
  preconditioning_.get();
  return true;
}

Goal Engine::goal() const {
  const Matrix& a = preconditioning_.matrix();
  return {.rtol = rtol_.value_or(is_single(a.dtype) ? 1e-5 : 1e-8),
          .atol = atol_,
          .floor_suffices = !rtol_ && atol_ == 0,
          .maxiter = maxiter_.value_or(std::max<Index>(10 * a.rows(), 1000)),
          .epsilon = epsilon_of(a.dtype),
          .heaviest_weight = preconditioning_.inspection().heaviest_weight};
}

void Engine::learn_from(const std::vector<ColumnResult>& results) {
  if (results.empty()) return;
  if (remedied_) {
    // Then b or the matrix was at fault, and the next solve deserves the first choice again.
    remedies_failed_ = !std::ranges::all_of(results, &ColumnResult::reached_target);
    return;
  }
  const ColumnResult& longest = *std::ranges::max_element(results, {}, &Outcome::iterations);
  const double gain = longest.history.front() / longest.history.back();
  preconditioning_.note({longest.iterations, std::min(std::log10(gain), 32.0)});
}

std::vector<ColumnResult> Engine::solve(ConstView b, View x, std::optional<ConstView> x0) {
  if (std::exchange(remedies_failed_, false)) preconditioning_.forget_remedies();
  remedied_ = false;
  prepare();
  // Wide blocks go in panels, and into a copy, so that a refused panel leaves x as it was.
  const StagedOutput output(x, b.cols <= kernels::max_columns, false);
  bool cancelled = false;
  const std::function<bool(const Progress&)> progress = [&](const Progress& now) {
    cancelled = cancelled || (progress_ && !progress_(now));
    return !cancelled;
  };

  std::vector<ColumnResult> results;
  for (Index first = 0; first < b.cols; first += kernels::max_columns) {
    const Index width = std::min<Index>(kernels::max_columns, b.cols - first);
    Verifier& panel = verifier(static_cast<int>(width));
    const Verifier::Checks checks = panel.load(
        b.columns(first, width), x0 ? std::optional(x0->columns(first, width)) : std::nullopt,
        b.cols > 1 ? std::optional(first) : std::nullopt);
    std::ranges::move(refine(panel, *this, checks, goal(), progress), std::back_inserter(results));
    copy_unchecked(panel.x(), output.view().columns(first, width));
  }
  output.commit();
  learn_from(results);
  return results;
}

}  // namespace sparsa::detail
