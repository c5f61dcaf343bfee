#include "solve/engine.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/message.hpp"
#include "core/poll.hpp"
#include "device/context.hpp"
#include "device/dispatch.hpp"
#include "operator/given_operator.hpp"
#include "operator/system_operator.hpp"
#include "precond/renumbered.hpp"
#include "solve/captured_solve.hpp"
#include "solve/report.hpp"
#include "solve/verify/null_search.hpp"

namespace sparsa::detail {
namespace {

/// The time limit does not end a factorisation, so none is begun that would far outlast it.
constexpr double overrun = 4;
/// A limit, since the caller's graph holds the kernels of every iteration.
constexpr Index most_captured_iterations = 2000;
/// A factorisation that takes under so many seconds detects singularity sooner than a search would.
constexpr double quick_factors = 2e-3;
/// The check of the error usually takes the residual this far past the tolerance, unless multigrid
/// is at home.
constexpr double usual_overshoot = 1e-5;
/// The residual of a wave problem has long plateaus, in any precision.
constexpr Index patience_with_waves = 8;
/// A solve in fewer iterations, or of fewer rows, has no need of hints.
constexpr Index iterations_to_hint = 50;
constexpr Index rows_to_hint = 1000;

Observer conjugating(const Observer& observer) {
  return [&observer](const Progress& progress, ConstView x) {
    const Block shown(x.device, x.dtype, x.rows, x.cols);
    copy_unchecked(x, shown, true);
    observer(progress, shown);
  };
}

/// Merges successive panels that converged with the same choice into one attempt.
void append(std::vector<AttemptRecord>& all, const std::vector<AttemptRecord>& panel) {
  for (const AttemptRecord& next : panel) {
    AttemptRecord* last = all.empty() ? nullptr : &all.back();
    if (last == nullptr || last->choice != next.choice || last->reason != Reason::tolerance) {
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
      maxiter_(options.maxiter),
      time_limit_(options.time_limit),
      callback_(options.callback),
      reducer_(std::move(reducer)),
      preconditioning_(a, ResolvedOptions(a, options, std::move(product), std::move(halo)),
                       [this] { drop_krylov_solvers(); }),
      costs_(a, resolved().settings, resolved().halo),
      fallback_(list_candidates(resolved(), a, analysis()), costs_,
                {[this] { return preconditioning_.fill(); }, [this] { return expands(); },
                 [this] { return direct_price(); }}) {
  if (const auto& given = resolved().nullspace;
      given && resolved().rows > 0 && given->worth_seeking(analysis())) {
    nullspace_ = std::make_unique<Nullspace>(a, analysis(), *given);
  }
  prepare();
}

void Engine::describe(Report& report) const {
  name_choice(report, choice(), resolved());
  report.rationale = fallback_.rationale() + missing_hints_.value_or("");
  report.hierarchy = preconditioning_.hierarchy();
  report.reuse = preconditioning_.reuse();
}

void Engine::describe(Report& report, const std::vector<ColumnResult>& results) const {
  describe(report);
  summarize(report, results, {matrix().dtype, resolved(), choice(), attempts_, refusal_});
}

bool Engine::expands() {
  if (resolved().halo) return false;
  // On a GPU a search would add waits to every solve, so there only hubs count.
  if (!matrix().device().is_cpu()) return fallback_.outlook().hubs;
  return preconditioning_.fill().value_or(FillGuess{}).expands;
}

double Engine::direct_price() {
  if (singular_factors_) return INFINITY;
  // The ranks may have different limits, and the least counts.
  const double allowed = -overrun * most_over(resolved().halo, -time_limit_.value_or(INFINITY));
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
    if (!choice().has(direct_type) || !fallback_.advance(Reason::breakdown)) throw;
    singular_ = true;
    prepare();
  }
}

// Those of a singular matrix magnify its null vectors. The direct solver copes, but no iteration.
bool Engine::factors_mislead() {
  if (choice().is_direct() || !choice().factors() || resolved().preconditioner) return false;
  singular_factors_ = preconditioning_.found_singular() || preconditioning_.singular_as_stored();
  return singular_factors_;
}

void Engine::prepare() {
  try {
    fallback_.open();
    // First, since making a hierarchy takes more memory than keeping one.
    preconditioning_.select(choice().node);
    unless_unfactorable([&] { preconditioning_.get(); });
  } catch (const MemoryError&) {
    // Factors that were chosen only for speed give way to what may fit.
    if (resolved().halo || !fallback_.retract()) throw;
    return prepare();
  }
  if (factors_mislead() && fallback_.advance(Reason::breakdown)) return prepare();
  if (a_) return;
  // The method has a renumbered product of its own, and scattered reads gain little from a copy.
  const bool renumbered = dynamic_cast<Renumbered*>(preconditioning_.get()) != nullptr;
  a_ = make_product(matrix(), resolved().product, resolved().halo,
                    renumbered ? Storage::shared : Storage::copy);
}

void Engine::drop_krylov_solvers() {
  for (Workspace& each : workspaces_) {
    each.krylov.reset();
    each.lent.reset();
  }
  ++generation_;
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
    drop_krylov_solvers();
    workspaces_[1].verifier.reset();
  }
  adjoint_stale_ = false;
  adjoint_posed_ = true;
}

void Engine::forget_if_fruitless() {
  if (!std::exchange(fallbacks_failed_, false)) return;
  fallback_.restart();
  preconditioning_.forget_repairs();
}

void Engine::update(ConstView values) {
  const Analysis& found = preconditioning_.examine(values);
  const MatrixView trial(*matrix().pattern, values);
  std::optional<CandidateList> list;
  if (!keeps_candidates(resolved(), trial, found, analysis())) {
    list = list_candidates(resolved(), trial, found);
  }
  const auto& given = resolved().nullspace;
  const bool sought = given && resolved().rows > 0 && given->worth_seeking(found);
  const bool kept = sought ? nullspace_ && nullspace_->fits(trial, found) : !nullspace_;
  std::unique_ptr<Nullspace> nullspace;
  if (sought && !kept) nullspace = std::make_unique<Nullspace>(trial, found, *given);
  std::optional<Uninterrupted> until_consistent(std::in_place);
  forget_if_fruitless();
  FallbackPolicy fallback = fallback_;
  if (list) fallback.follow(std::move(*list));
  preconditioning_.accept(values);

  // The values have changed, so from here on a lack of memory must not throw.
  singular_ = singular_factors_ = false;
  null_vectors_ = {};
  adjoint_stale_ = true;
  fallback_ = std::move(fallback);
  if (list) missing_hints_.reset();
  for (const Workspace& each : workspaces_) {
    if (each.verifier) each.verifier->follow_matrix();
  }
  if (!kept) {
    drop_workspace();
    nullspace_ = std::move(nullspace);
  }
  bool in_place = false;
  unless_memory_lacks([&] { in_place = a_ && refresh_product(*a_, matrix()); });
  if (!in_place) {
    drop_workspace();
    a_.reset();
  }
  until_consistent.reset();
  const auto follow = [&] {
    unless_unfactorable([&] { preconditioning_.follow(choice().node); });
    prepare();
  };
  // Across ranks this is collective, so a rank that lacks memory cannot skip it.
  if (resolved().halo) return follow();
  unless_memory_lacks(follow);
}

void Engine::use_width(int columns) {
  if (std::exchange(width_, columns) != columns) drop_workspace();
}

Verifier& Engine::verifier(int columns) {
  use_width(columns);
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
  if (resolved().product && !sign_ && choice().method->needs == MatrixKind::definite) {
    sign_ = sign_of(*a_, matrix(), reducer_);
  }
  return {.method = choice().method,
          .sign = sign_.value_or(analysis().sign()),
          .weighted = needs_row_weights(choice(), resolved(), posed()),
          .stepwise = observer_ != nullptr};
}

std::pair<Operator&, Operator*> Engine::operators() {
  if (!adjoint_posed_) return {*a_, preconditioning_.get()};
  if (!runs_on_adjoint()) return adjoint_->from_original(*a_, preconditioning_.get());
  return {adjoint_->product(), preconditioning_.adjoint()};
}

std::unique_ptr<KrylovSolver> Engine::make_krylov(KrylovSolver::Recipe recipe,
                                                  const Verifier& verifier) {
  const auto [a, m] = operators();
  return std::make_unique<KrylovSolver>(
      recipe, resolved().settings_with(*choice().node), a, m, &a == a_.get() && !resolved().product,
      preconditioning_.loans(), reducer_, verifier.residual(), verifier.correction());
}

KrylovSolver& Engine::krylov() {
  if (runs_on_adjoint()) preconditioning_.prepare_adjoint();
  std::unique_ptr<KrylovSolver>& made = workspace().krylov;
  if (const KrylovSolver::Recipe wanted = recipe(); !made || made->recipe() != wanted) {
    made.reset();
    made = make_krylov(wanted, *workspace().verifier);
  }
  return *made;
}

Operator* Engine::preconditioner(bool adjoint) {
  prepare();
  const bool own_adjoint =
      analysis().self_adjoint && choice().node->profile().symmetry == Profile::Symmetry::kept;
  return adjoint && !own_adjoint ? preconditioning_.adjoint() : preconditioning_.get();
}

void Engine::try_out() {
  prepare();
  if (!fallback_.has_alternatives() || resolved().preconditioner || fallback_.outlook().at_home)
    return;
  const Index first = resolved().halo ? resolved().halo->first() : 0;
  std::vector<double> rough(matrix().rows());
  for (Index i = 0; i < matrix().rows(); ++i) {
    rough[i] = 1 + std::sin(std::pow(static_cast<double>(first + i), 1.5));
  }
  const Block x = packed_copy(ConstView(rough), matrix().device(), matrix().dtype);
  const Block b(matrix().device(), matrix().dtype, matrix().rows(), 1);
  a_->reserve(1);
  a_->apply(x, b);
  solve(b, x, std::nullopt, Op::none);
  // Nothing tells the policy of later iterations, so it must not count on these.
  preconditioning_.note({0, 2});
  drop_workspace();
}

Operator& Engine::lend(int columns, bool adjoint) {
  if ((width_ != columns || adjoint || !workspaces_[0].lent) &&
      caller_captures(matrix().device())) {
    fail<DeviceError>(
        "a solver that is a node can be captured only after it has served as one, with as many "
        "columns");
  }
  use_width(columns);
  prepare();
  pose(adjoint ? Op::adjoint : Op::none);
  const auto [a, m] = operators();
  if (choice().is_direct()) return *m;
  const double sign = recipe().sign;
  if (!workspace().lent || workspace().lent->sign() != sign) {
    ++generation_;
    const double rtol =
        kernels::Standard::of(rtol_.value_or(-1), 0, is_single(matrix().dtype)).rtol;
    auto made =
        std::make_unique<FixedSolve>(FixedSolve::Setup{*choice().method,
                                                       resolved().settings_with(*choice().node),
                                                       a,
                                                       m,
                                                       sign,
                                                       {},
                                                       maxiter_.value_or(0),
                                                       rtol},
                                     matrix().device(), matrix().dtype, matrix().rows());
    made->reserve(columns);
    workspace().lent = std::move(made);
  }
  return *workspace().lent;
}

void Engine::queue(ConstView b, View x, std::optional<ConstView> x0, Op op, const Outcome& last) {
  const Outcome latest = warm_starts_[0].unaided(last);
  const auto refuse = [](const auto&... why) {
    fail<DeviceError>("this solve cannot be recorded in a CUDA graph: ", why...);
  };
  const Index steps = maxiter_.value_or(2 * latest.iterations + 10);
  if (op != Op::none) refuse("op must be \"none\"");
  if (width_ != b.cols || !workspaces_[0].krylov)
    refuse("solve once before, with as many columns (at most ", kernels::max_columns,
           "), and again after an update");
  if (!maxiter_ && latest.iterations == 0)
    refuse("the latest solve took no iterations; solve first for a typical b, or state maxiter");
  if (steps > most_captured_iterations)
    refuse("it would hold ", steps, " iterations; give a maxiter of at most ",
           most_captured_iterations);
  pose(op);
  const KrylovSolver::Recipe wanted = recipe();
  if (wanted.weighted)
    refuse("its rows differ too much in size for ", choice().method->name, "; scale them");
  const auto [a, m] = operators();
  const Loans::Lease lease(preconditioning_.loans(), width_);
  if (choice().is_direct() || !a.capturable() || (m != nullptr && !m->capturable()))
    refuse(choice().text(),
           " needs the host; state a Krylov method, with a preconditioner of sparsa's");
  const double usual = kernels::Standard::of(-1, 0, is_single(matrix().dtype)).rtol;
  // Match the residual of the latest solve, which its error check found sufficient.
  const double reached = latest.iterations > 0 ? std::min(usual, latest.residual) : usual;
  // Rounding leaves any b a little outside the range of a singular matrix.
  const double rtol = rtol_.value_or(
      std::max(reached, nullspace() != nullptr ? 100 * epsilon_of(matrix().dtype) : 0));
  queue_solve({*choice().method,
               resolved().settings_with(*choice().node),
               a,
               m,
               wanted.sign,
               {},
               steps,
               rtol,
               atol_},
              matrix(), analysis(), nullspace(), b, x, x0);
}

Trust Engine::trust() const {
  const Findings found{
      .rows = resolved().rows,
      .dropped_modes = preconditioning_.dropped_modes(),
      .modes_given = resolved().amg.modes() > 0,
      .nullity = nullspace() != nullptr ? nullspace()->dimension() : 0,
      .nullspace_sought = resolved().nullspace.has_value(),
      .null_space_left_out = preconditioning_.shows_null_space(),
      .doubtful_factors = preconditioning_.found_singular() || choice().has(regularised_type)};
  Trust trust = trust_in(choice(), analysis(), found, epsilon_of(matrix().dtype));
  trust.singular = singular_ && !choice().is_direct();
  // Dominance by rows does not carry over to the adjoint.
  trust.dominant = trust.dominant && !adjoint_posed_;
  return trust;
}

bool Engine::singular() {
  return singular_ || preconditioning_.shows_null_space() || preconditioning_.regularised() ||
         (!trust().regular && preconditioning_.singular_as_stored());
}

RunPolicy Engine::policy() {
  return {.error_always_falls = choice().method->minimises_error,
          .blind = choice().is_direct(),
          .damped = choice().has(regularised_type),
          .weighted = needs_row_weights(choice(), resolved(), posed()),
          .products = choice().method->products,
          .patience =
              preconditioning_.patience() * (fallback_.outlook().waves ? patience_with_waves : 1),
          .allowance = [this](double digits) { return preconditioning_.allowance(digits); },
          .trust = trust(),
          .singular = [this] { return singular(); }};
}

void Engine::run(std::vector<ColumnRun>& runs, const std::function<bool()>& keep_going) {
  ++runs_;
  krylov().run(runs, posed().weights, keep_going);
}

bool Engine::outpaced(const ColumnRun& run) {
  const bool goes_on = runs_ == 1 && !rtol_ && !goal(false).residual_only &&
                       !is_single(matrix().dtype) && !fallback_.outlook().at_home &&
                       !preconditioning_.shows_null_space();
  // A stale hierarchy has an allowance of its own, after which it is rebuilt.
  return fallback_.has_alternatives() && !preconditioning_.may_rebuild() &&
         fallback_.outpaced(trend_of(run.history, run.target * (goes_on ? usual_overshoot : 1)),
                            runs_ > 1);
}

Block Engine::left_null_vector(StoppingCriteria& stopping) {
  // The left null vectors are then the right ones, or their conjugates.
  const bool mirrored =
      (analysis().hermitian() || analysis().complex_symmetric()) && analysis().dirichlet_row < 0;
  const bool has_adjoint =
      !resolved().halo && std::ranges::none_of(resolved().tree.entries(), [](const auto& entry) {
        const auto* given = std::get_if<LinearOperator>(&entry.second);
        return given != nullptr && !given->has_adjoint();
      });
  if (choice().is_direct() || resolved().product || trust().regular || !(mirrored || has_adjoint)) {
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
    if (!mirrored) pose(was_adjoint ? Op::none : Op::adjoint);
    Verifier verifier(adjoint_posed_ ? adjoint_->product() : *a_,
                      adjoint_posed_ ? adjoint_->matrix() : matrix(), posed(),
                      analysis().hermitian() ? nullspace() : nullptr, nullptr, reducer_, 1);
    KrylovSolver::Recipe unseen = recipe();
    unseen.stepwise = false;
    if (seek_null_vector(verifier, *make_krylov(unseen, verifier), posed().weights,
                         std::llround(most_iterations),
                         [&] { return stopping.interruption() == Reason::none; })) {
      null = packed_copy(verifier.x());
      if (mirrored && !analysis().hermitian()) copy_unchecked(null, null, true);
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

bool Engine::fall_back(const ConvergenceTest& failed, std::vector<AttemptRecord>& attempts) {
  const Reason reason = failed.reason();
  fell_back_ = true;
  runs_ = 0;
  singular_ = singular();
  if (FallbackPolicy::blames_preconditioner(reason, attempts.back().iterations,
                                            resolved().method != nullptr) &&
      preconditioning_.repair()) {
    prepare();
    return true;
  }
  for (Reason why = reason; fallback_.advance(why); why = Reason::refused) {
    try {
      prepare();
      krylov();
      return true;
    } catch (const MemoryError& error) {
      if (resolved().halo) throw;
      if (choice().has(direct_type)) refusal_ = error.what();
      attempts.push_back({choice(), 0, attempts.back().residual, Reason::refused, 0});
    }
  }
  return false;
}

Goal Engine::goal(bool guessed) const {
  return {.rtol = rtol_,
          .atol = atol_,
          .residual_only = resolved().settings.get<Verify>(verify_parameter) == Verify::residual,
          .maxiter = maxiter_.value_or(std::max<Index>(10 * resolved().rows, 1000)),
          .maxiter_renews = !maxiter_,
          .single = is_single(matrix().dtype),
          .rows = resolved().rows,
          .guessed = guessed,
          .matrix_free = resolved().product.has_value()};
}

WarmStart::Terms Engine::warm_terms(bool in_sequence) const {
  const bool wanted =
      resolved().settings.get<WarmStartWord>(warm_start_parameter) != WarmStartWord::none;
  const Trust known = trust();
  return {.allowed = wanted && in_sequence && !observer_ && !resolved().product &&
                     !choice().is_direct() && !singular_ && !known.null_space_left_out,
          .multilevel = choice().node->profile().multilevel,
          .determinate =
              known.dominant ||
              (nullspace() != nullptr && dominates_weakly(analysis(), epsilon_of(matrix().dtype)))};
}

// For a singular matrix, a final residual well above rounding means that b is outside the range.
void Engine::name_inconsistency(std::vector<ColumnResult>& results) const {
  if (!singular_) return;
  for (ColumnResult& result : results) {
    if (result.converged || is_interruption(result.cause) || result.cause == Reason::maxiter)
      continue;
    if (std::max(result.residual, result.weighted_residual) > 1000 * epsilon_of(matrix().dtype))
      result.cause = Reason::inconsistent;
  }
}

void Engine::seek_missing_hints() {
  if (missing_hints_ || resolved().rows < rows_to_hint) return;
  if (std::ranges::any_of(attempts_, [](const AttemptRecord& each) {
        return each.choice.factors() || each.iterations > iterations_to_hint;
      })) {
    missing_hints_ = missing_hints(resolved(), matrix(), analysis(), fallback_.outlook());
  }
}

void Engine::learn_from(const std::vector<ColumnResult>& results) {
  if (results.empty()) return;
  if (fell_back_) {
    // If the fallbacks failed too, b or the matrix was at fault, so the next solve starts from the
    // first choice again.
    fallbacks_failed_ = std::ranges::any_of(results, [](const ColumnResult& result) {
      return !result.reached_target && !is_interruption(result.cause);
    });
    return;
  }
  const ColumnResult& longest = *std::ranges::max_element(results, {}, &Outcome::iterations);
  const double gain = longest.history.front() / longest.history.back();
  preconditioning_.note({longest.iterations, std::min(std::log10(gain), 32.0)});
}

std::vector<ColumnResult> Engine::solve(ConstView b, View x, std::optional<ConstView> x0, Op op,
                                        bool in_sequence) {
  const bool conjugated = op == Op::transpose && is_complex(matrix().dtype);
  StoppingCriteria stopping(callback_, time_limit_,
                            conjugated && observer_ ? conjugating(observer_) : observer_,
                            resolved().halo);
  forget_if_fruitless();
  fell_back_ = false;
  attempts_.clear();
  refusal_.clear();
  pose(op);
  // Wide blocks go in panels, and into a copy, so that a refused panel leaves x as it was.
  const StagedOutput output(x, b.cols <= kernels::max_columns, false);

  std::vector<ColumnResult> results;
  for (Index first = 0; first < b.cols; first += kernels::max_columns) {
    prepare();
    fallback_.begin_solve();
    runs_ = 0;
    const Index width = std::min<Index>(kernels::max_columns, b.cols - first);
    Verifier& panel = verifier(static_cast<int>(width));
    const auto load = [&] {
      return panel.load(b.columns(first, width),
                        x0 ? std::optional(x0->columns(first, width)) : std::nullopt,
                        b.cols > 1 ? std::optional(first) : std::nullopt, conjugated);
    };
    Goal aim = goal(x0.has_value());
    WarmStart& warm = warm_starts_[op == Op::none ? 0 : 1];
    const Verifier::Checks checks = warm.begin(panel, warm_terms(in_sequence), load, aim);
    std::vector<AttemptRecord> attempts;
    std::vector<ColumnResult> found = refine(panel, *this, checks, aim, stopping, attempts);
    warm.end(panel, found);
    std::ranges::move(found, std::back_inserter(results));
    append(attempts_, attempts);
    copy_unchecked(panel.x(), output.view().columns(first, width), conjugated);
  }
  output.commit();
  name_inconsistency(results);
  learn_from(results);
  seek_missing_hints();
  return results;
}

}  // namespace sparsa::detail
