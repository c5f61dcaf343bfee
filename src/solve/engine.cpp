#include "solve/engine.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/message.hpp"
#include "core/poll.hpp"
#include "device/dispatch.hpp"
#include "operator/ghost_product.hpp"
#include "operator/given_operator.hpp"
#include "solve/verify/null_search.hpp"

namespace sparsa::detail {
namespace {

/// The time limit does not end a factorisation, so none is begun that would far outlast it.
constexpr double overrun = 4;
/// Factors that take under so many seconds show a singular matrix sooner than a search would.
constexpr double quick_factors = 2e-3;
/// A cycle's rounding needs some iterations to make a definite matrix seem indefinite.
constexpr Index fewest_to_blame_cycle = 4;

const std::string& kind_for(const Choice& choice) {
  return choice.is_direct() && choice.preconditioner == "none" ? choice.method
                                                               : choice.preconditioner;
}

bool interrupted(const Outcome& outcome) {
  return outcome.reason == "cancelled" || outcome.reason == "time_limit";
}

Observer conjugating(const Observer& observer) {
  return [&observer](const Progress& progress, ConstView x) {
    const Block shown(x.device, x.dtype, x.rows, x.cols);
    copy_unchecked(x, shown, true);
    observer(progress, shown);
  };
}

/// Panels that end well with one choice make one attempt.
void append(std::vector<Attempt>& all, const std::vector<Attempt>& panel) {
  for (const Attempt& next : panel) {
    Attempt* last = all.empty() ? nullptr : &all.back();
    if (last == nullptr || last->method != next.method ||
        last->preconditioner != next.preconditioner || last->reason != "tolerance") {
      all.push_back(next);
      continue;
    }
    last->iterations = std::max(last->iterations, next.iterations);
    last->residual = std::max(last->residual, next.residual);
    last->reason = next.reason;
    last->seconds += next.seconds;
  }
}

}  // namespace

Engine::Engine(const Matrix& a, const SolverOptions& options, Reducer reducer,
               std::optional<LinearOperator> product, HaloPtr halo)
    : rtol_(options.rtol),
      atol_(options.atol),
      residual_only_(options.verify == "residual"),
      maxiter_(options.maxiter),
      time_limit_(options.time_limit),
      callback_(options.callback),
      reducer_(std::move(reducer)),
      preconditioning_(a, ResolvedOptions(a, options, std::move(product), std::move(halo)),
                       [this] { drop_krylov_solvers(); }),
      costs_(a, options.restart, resolved().halo),
      fallback_(list_candidates(resolved(), a, analysis()), costs_,
                [this] { return direct_price(); }) {
  if (const auto& given = resolved().nullspace;
      given && resolved().rows > 0 && given->worth_seeking(analysis())) {
    nullspace_ = std::make_unique<Nullspace>(a, analysis(), *given);
  }
  prepare();
}

void Engine::describe(Report& report) const {
  report.method = choice().method;
  report.preconditioner = choice().preconditioner;
  report.rationale = fallback_.rationale();
  report.hierarchy = preconditioning_.hierarchy();
  report.reuse = preconditioning_.reuse();
}

double Engine::direct_price() {
  const double allowed = time_limit_ ? overrun * *time_limit_ : INFINITY;
  if (costs_.direct_guess() <= allowed) {
    const FactorEstimate& estimate = preconditioning_.estimate();
    if (!estimate.fits) {
      refusal_ = join("its factors would take ", estimate.bytes, " bytes or more");
      return INFINITY;
    }
    const double price = costs_.direct(static_cast<double>(estimate.entries), estimate.flops);
    if (price <= allowed) return price;
  }
  refusal_ = "it would take far longer than time_limit";
  return INFINITY;
}

void Engine::unless_unfactorable(const std::function<void()>& work) {
  try {
    work();
  } catch (const ValueError&) {
    if (kind_for(choice()) != "direct" || !fallback_.advance("breakdown")) throw;
    singular_ = true;
    prepare();
  }
}

void Engine::prepare() {
  // First, since making a hierarchy takes more memory than keeping one.
  preconditioning_.select(kind_for(choice()));
  unless_unfactorable([&] { preconditioning_.get(); });
  if (a_) return;
  if (resolved().product) {
    a_ = std::make_unique<GivenOperator>(*resolved().product);
  } else if (resolved().halo) {
    a_ = std::make_unique<DividedOperator>(matrix(), resolved().halo);
  } else {
    a_ = std::make_unique<MatrixOperator>(SpmvPlan(matrix()));
  }
}

void Engine::drop_krylov_solvers() {
  for (Workspace& each : workspaces_) each.krylov.reset();
}

void Engine::drop_workspace() {
  drop_krylov_solvers();
  for (Workspace& each : workspaces_) each.verifier.reset();
}

Nullspace* Engine::nullspace() const {
  return nullspace_ && !nullspace_->empty() ? nullspace_.get() : nullptr;
}

void Engine::pose(Op op) {
  const auto& product = resolved().product;
  adjoint_posed_ = false;
  if (op == Op::none || (product ? product->hermitian() : analysis().self_adjoint)) return;
  if (!adjoint_) adjoint_ = std::make_unique<AdjointSystem>(matrix(), product);
  if (adjoint_stale_ && !adjoint_->follow(matrix(), analysis(), nullspace())) {
    workspaces_[1].krylov.reset();
    workspaces_[1].verifier.reset();
  }
  adjoint_stale_ = false;
  adjoint_posed_ = true;
}

void Engine::forget_if_fruitless() {
  if (!std::exchange(remedies_failed_, false)) return;
  fallback_.restart();
  preconditioning_.forget_remedies();
}

void Engine::update(ConstView values) {
  const Analysis& found = preconditioning_.examine(values);
  const MatrixView trial(*matrix().pattern, values);
  CandidateList list = list_candidates(resolved(), trial, found);
  const auto& given = resolved().nullspace;
  const bool sought = given && resolved().rows > 0 && given->worth_seeking(found);
  const bool kept = sought ? nullspace_ && nullspace_->fits(trial, found) : !nullspace_;
  std::unique_ptr<Nullspace> nullspace;
  if (sought && !kept) nullspace = std::make_unique<Nullspace>(trial, found, *given);
  std::optional<Uninterrupted> until_consistent(std::in_place);
  forget_if_fruitless();
  FallbackPolicy fallback = fallback_;
  fallback.follow(std::move(list));
  preconditioning_.accept(values);

  // The values have changed, so from here on a lack of memory must not throw.
  singular_ = false;
  null_vectors_ = {};
  adjoint_stale_ = true;
  fallback_ = std::move(fallback);
  for (const Workspace& each : workspaces_) {
    if (each.verifier) each.verifier->follow_matrix();
  }
  if (!kept) {
    drop_workspace();
    nullspace_ = std::move(nullspace);
  }
  auto* stored = dynamic_cast<MatrixOperator*>(a_.get());
  const bool in_place = stored != nullptr && stored->matrix().values.as() == matrix().values.as();
  if (!in_place || !unless_memory_lacks([&] { stored->plan().refresh(); })) {
    drop_workspace();
    a_.reset();
  }
  until_consistent.reset();
  const auto follow = [&] {
    unless_unfactorable([&] { preconditioning_.follow(kind_for(choice())); });
    prepare();
  };
  // One rank cannot leave out what the others wait for.
  if (resolved().halo) return follow();
  unless_memory_lacks(follow);
}

Verifier& Engine::verifier(int columns) {
  for (const Workspace& each : workspaces_) {
    if (each.verifier && each.verifier->x().cols != columns) drop_workspace();
  }
  std::unique_ptr<Verifier>& made = workspace().verifier;
  if (made) return *made;
  if (adjoint_posed_) {
    made = std::make_unique<Verifier>(adjoint_->product(), adjoint_->matrix(), posed(),
                                      adjoint_->shares_nullspace() ? nullspace() : nullptr,
                                      nullspace(), reducer_, columns);
  } else {
    made =
        std::make_unique<Verifier>(*a_, matrix(), posed(), nullspace(), nullptr, reducer_, columns);
  }
  return *made;
}

KrylovSolver::Recipe Engine::recipe() {
  if (resolved().product && !sign_ && choice().method == "cg") {
    sign_ = sign_of(*a_, matrix(), reducer_);
  }
  return {.method = choice().method,
          .sign = sign_.value_or(analysis().sign()),
          .restart = restart_for(choice(), resolved()),
          .weighted = needs_row_weights(choice(), resolved(), posed()),
          .stepwise = observer_ != nullptr};
}

std::unique_ptr<KrylovSolver> Engine::make_krylov(KrylovSolver::Recipe recipe,
                                                  const Verifier& verifier) {
  const bool flipped = adjoint_posed_ && !adjoint_->runs_on_original();
  Operator* inverse = flipped ? preconditioning_.adjoint() : preconditioning_.get();
  return std::make_unique<KrylovSolver>(std::move(recipe), flipped ? adjoint_->product() : *a_,
                                        inverse, reducer_, verifier.residual(),
                                        verifier.correction());
}

KrylovSolver& Engine::krylov() {
  // After an update in place, this brings the adjoint up to date under the runner.
  if (adjoint_posed_ && !adjoint_->runs_on_original()) preconditioning_.adjoint();
  auto& [checker, made] = workspace();
  if (const KrylovSolver::Recipe wanted = recipe(); !made || made->recipe() != wanted) {
    made.reset();
    made = make_krylov(wanted, *checker);
  }
  return *made;
}

Trust Engine::trust() const {
  const Findings found{.rows = resolved().rows,
                       .dropped_modes = preconditioning_.dropped_modes(),
                       .modes_given = resolved().amg.modes() > 0,
                       .nullity = nullspace() != nullptr ? nullspace()->dimension() : 0,
                       .nullspace_sought = resolved().nullspace.has_value(),
                       .doubtful_factors = preconditioning_.found_singular() ||
                                           choice().preconditioner == "regularised"};
  Trust trust = trust_in(choice(), analysis(), found, epsilon_of(matrix().dtype));
  trust.singular = singular_ && !choice().is_direct();
  // The adjoint's rows are the columns.
  trust.dominant = trust.dominant && !adjoint_posed_;
  return trust;
}

bool Engine::singular() {
  return singular_ || preconditioning_.regularised() ||
         (!trust().regular && preconditioning_.singular_as_stored());
}

RunPolicy Engine::policy() {
  return {.error_always_falls = choice().method == "cg",
          .blind = choice().is_direct(),
          .damped = choice().preconditioner == "regularised",
          .weighted = needs_row_weights(choice(), resolved(), posed()),
          .products = choice().method == "bicgstab" ? 2 : 1,
          .patience = preconditioning_.patience(),
          .allowance = [this](double digits) { return preconditioning_.allowance(digits); },
          .trust = trust(),
          .singular = [this] { return singular(); }};
}

void Engine::run(std::vector<ColumnRun>& runs, const std::function<bool()>& keep_going) {
  krylov().run(runs, posed().weights, keep_going);
}

bool Engine::outpaced(const ColumnRun& run) {
  // A stale hierarchy has an allowance of its own, after which it is rebuilt.
  return fallback_.has_alternatives() && !preconditioning_.may_rebuild() &&
         fallback_.outpaced(trend_of(run.history, run.target));
}

Block Engine::left_null_vector(StoppingCriteria& stopping) {
  const bool hermitian = analysis().hermitian() && analysis().dirichlet_row < 0;
  const bool has_adjoint =
      !resolved().halo && (!resolved().inverse || resolved().inverse->has_adjoint());
  if (choice().is_direct() || resolved().product || trust().regular ||
      !(hermitian || has_adjoint)) {
    return {};
  }
  if (const Block& known = null_vectors_[adjoint_posed_ ? 1 : 0]; known.buffer) return known;
  const double most_iterations =
      std::min(4 * costs_.usual_iterations(choice()), fallback_.iterations_to_spare());
  if (most_iterations < 1) return {};
  if (fallback_.ends_direct() && costs_.direct_guess() < quick_factors) return {};

  const bool was_adjoint = adjoint_posed_;
  Block& null = null_vectors_[was_adjoint ? 1 : 0];
  const auto seek = [&] {
    drop_krylov_solvers();
    if (!hermitian) pose(was_adjoint ? Op::none : Op::adjoint);
    Verifier verifier(adjoint_posed_ ? adjoint_->product() : *a_,
                      adjoint_posed_ ? adjoint_->matrix() : matrix(), posed(),
                      analysis().hermitian() ? nullspace() : nullptr, nullptr, reducer_, 1);
    KrylovSolver::Recipe unseen = recipe();
    unseen.stepwise = false;
    if (seek_null_vector(verifier, *make_krylov(unseen, verifier), posed().weights,
                         std::llround(most_iterations),
                         [&] { return stopping.reason_to_end() == nullptr; })) {
      null = packed_copy(verifier.x());
    }
  };
  if (resolved().halo) {
    seek();
  } else {
    unless_memory_lacks(seek);
  }
  adjoint_posed_ = was_adjoint;
  singular_ = singular_ || null.buffer;
  return null;
}

bool Engine::remedy(const ConvergenceTest& failed, std::vector<Attempt>& attempts) {
  const std::string& reason = failed.reason();
  remedied_ = true;
  singular_ = singular();
  const bool plainly_indefinite = reason == "indefinite" && resolved().method == "auto" &&
                                  attempts.back().iterations < fewest_to_blame_cycle;
  if (reason != "slow" && !plainly_indefinite && preconditioning_.remedy()) {
    prepare();
    return true;
  }
  for (std::string why = reason; fallback_.advance(why); why = "refused") {
    try {
      prepare();
      krylov();
      return true;
    } catch (const MemoryError& error) {
      if (resolved().halo) throw;
      if (kind_for(choice()) == "direct") refusal_ = error.what();
      attempts.push_back(
          {choice().method, choice().preconditioner, 0, attempts.back().residual, "refused", 0});
    }
  }
  return false;
}

Goal Engine::goal(bool guessed) const {
  return {.rtol = rtol_,
          .atol = atol_,
          .residual_only = residual_only_,
          .maxiter = maxiter_.value_or(std::max<Index>(10 * resolved().rows, 1000)),
          .maxiter_renews = !maxiter_,
          .single = is_single(matrix().dtype),
          .rows = resolved().rows,
          .guessed = guessed,
          .matrix_free = resolved().product.has_value()};
}

// What the factors of a singular matrix leave of b, well above rounding, is outside the range.
void Engine::name_inconsistency(std::vector<ColumnResult>& results) const {
  if (!singular_) return;
  for (ColumnResult& result : results) {
    if (result.converged || interrupted(result) || result.reason == "maxiter") continue;
    if (std::max(result.residual, result.weighted_residual) > 1000 * epsilon_of(matrix().dtype))
      result.reason = "inconsistent";
  }
}

void Engine::learn_from(const std::vector<ColumnResult>& results) {
  if (results.empty()) return;
  if (remedied_) {
    // Then b or the matrix was at fault, and the next solve deserves the first choice again.
    remedies_failed_ = std::ranges::any_of(results, [](const ColumnResult& result) {
      return !result.reached_target && !interrupted(result);
    });
    return;
  }
  const ColumnResult& longest = *std::ranges::max_element(results, {}, &Outcome::iterations);
  const double gain = longest.history.front() / longest.history.back();
  preconditioning_.note({longest.iterations, std::min(std::log10(gain), 32.0)});
}

std::vector<ColumnResult> Engine::solve(ConstView b, View x, std::optional<ConstView> x0, Op op) {
  const bool conjugated = op == Op::transpose && is_complex(matrix().dtype);
  StoppingCriteria stopping(callback_, time_limit_,
                            conjugated && observer_ ? conjugating(observer_) : observer_,
                            resolved().halo);
  forget_if_fruitless();
  remedied_ = false;
  attempts_.clear();
  refusal_.clear();
  pose(op);
  // Wide blocks go in panels, and into a copy, so that a refused panel leaves x as it was.
  const StagedOutput output(x, b.cols <= kernels::max_columns, false);

  std::vector<ColumnResult> results;
  for (Index first = 0; first < b.cols; first += kernels::max_columns) {
    fallback_.begin_solve();
    prepare();
    const Index width = std::min<Index>(kernels::max_columns, b.cols - first);
    Verifier& panel = verifier(static_cast<int>(width));
    const Verifier::Checks checks = panel.load(
        b.columns(first, width), x0 ? std::optional(x0->columns(first, width)) : std::nullopt,
        b.cols > 1 ? std::optional(first) : std::nullopt, conjugated);
    std::vector<Attempt> attempts;
    std::ranges::move(refine(panel, *this, checks, goal(x0.has_value()), stopping, attempts),
                      std::back_inserter(results));
    append(attempts_, attempts);
    copy_unchecked(panel.x(), output.view().columns(first, width), conjugated);
  }
  output.commit();
  name_inconsistency(results);
  learn_from(results);
  return results;
}

}  // namespace sparsa::detail
