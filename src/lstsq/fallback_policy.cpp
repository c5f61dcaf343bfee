#include "lstsq/fallback_policy.hpp"

#include "device/dispatch.hpp"
#include "lstsq/converge.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa::detail {

LstsqFallbackPolicy::LstsqFallbackPolicy(const MatrixOrOperator& a, Dtype dtype,
                                         const ReadLstsqOptions& options, bool reduced)
    : problem(a, dtype, options.damp),
      options(options),
      asked(kernels::Standard::of(options.rtol.value_or(-1), 0, is_single(dtype))),
      maxiter(problem.iteration_limit(options.maxiter)),
      fallback(problem, options.scaling == LstsqScaling::columns,
               reduced ? EvenSolver() : std::bind_front(&LstsqFallbackPolicy::solve_even, this)),
      // In exact arithmetic, min(rows, columns) iterations would be enough.
      next_checkpoint_(
          std::min<Index>(1000, 100 + 4 * std::min(problem.a.rows(), problem.a.cols()))) {
  problem.check_adjoint();
  choice = choose_scaling(problem, options, patience());
}

bool LstsqFallbackPolicy::promote() {
  const Dtype dtype = problem.a.dtype();
  if (!promotable()) return false;
  wide_.emplace(problem.a.matrix()->astype(widened(dtype)), widened(dtype), problem.damp);
  return true;
}

LstsqSetting LstsqFallbackPolicy::setting() const {
  const double all = problem.scaling(false).all;
  const double largest = problem.weights().all;
  return {.asked = asked,
          .epsilon = wide_ ? epsilon_of(Dtype::float64) : asked.epsilon,
          .largest_scaling = choice.scaled ? largest : all,
          .sharpness = choice.scaled ? 1 : kernels::over(all, largest),
          .scaled = choice.scaled};
}

KeepGoing LstsqFallbackPolicy::patience() {
  return [this](Index iterations) {
    if (iterations < next_checkpoint_) return true;
    const double spent = static_cast<double>(iterations) * problem.iteration_seconds();
    if (fallback.prepare(0.05 + spent / 3)) return false;
    next_checkpoint_ = 2 * iterations;
    return true;
  };
}

void LstsqFallbackPolicy::examine() {
  if (!choice.trial) choice.trial = run_trial(problem, choice.scaled, maxiter, patience());
}

bool LstsqFallbackPolicy::regular() const { return choice.trial && choice.trial->full_rank; }

bool LstsqFallbackPolicy::is_small(Index iterations) const {
  return static_cast<double>(iterations) * problem.iteration_work() <= 1e8;
}

double LstsqFallbackPolicy::inverse_bound(const LstsqConvergenceTest& test) {
  const double least_scaling = choice.scaled ? 1 / problem.norms().all : problem.scaling(false).all;
  const double damped = 1 / (problem.damp * least_scaling);
  if (regular()) return std::min(damped, std::max(test.seen_inverse, choice.trial->inverse));

  // A run may miss what lies in light rows or small columns.
  const double of_columns = choice.scaled ? 1 : problem.column_spread();
  if (choice.trial && choice.trial->finished) {
    if (choice.trial->blind) return damped;
    const double seen = std::max({test.seen_inverse, choice.trial->inverse, 1 / test.norm});
    return std::min(damped, std::max(seen, test.seen_inverse * of_columns));
  }
  // It also misses a singular vector that is nearly absent from b, so run a trial if that is cheap.
  const bool awaits_trial =
      !choice.trial && (problem.a.matrix() == nullptr || is_small(test.outcome.iterations));
  if (!test.explored || awaits_trial) return damped;
  return std::min(damped, test.seen_inverse * of_columns * problem.rows().spread);
}

double LstsqFallbackPolicy::undamped_share() {
  if (problem.damp == 0) return 1;
  const double bound = problem.rows().largest * std::sqrt(static_cast<double>(problem.a.rows()));
  return std::min(1.0, bound / problem.damp);
}

FactoredAnswer LstsqFallbackPolicy::solve_even(const Matrix& a, const std::vector<double>& b,
                                               const std::vector<double>& x0) const {
  const Dtype dtype = asked.single() ? Dtype::float32 : Dtype::float64;
  const auto view_of = [](const std::vector<double>& elements) {
    return ConstView(elements.data(), Dtype::float64, Device(), std::ssize(elements));
  };
  LstsqFallbackPolicy policy(make_csr(a).to(problem.a.device()).astype(dtype), dtype,
                             {.method = options.method, .maxiter = options.maxiter}, true);
  FactoredAnswer answer{std::vector<double>(a.cols())};
  const LstsqOutcome outcome =
      converge(policy, view_of(b), x0.empty() ? std::nullopt : std::optional(view_of(x0)),
               {answer.x.data(), Dtype::float64, Device(), a.cols()})[0];
  answer.sensitivity = outcome.error;
  answer.error = outcome.converged ? 0 : HUGE_VAL;
  answer.iterations = outcome.iterations;
  return answer;
}

}  // namespace sparsa::detail
