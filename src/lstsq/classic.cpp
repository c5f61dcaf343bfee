#include "lstsq/classic.hpp"

#include "dense/combine.hpp"
#include "device/dispatch.hpp"
#include "lstsq/arguments.hpp"
#include "lstsq/fit.hpp"

namespace sparsa::detail {
namespace {

constexpr int ill_conditioned_exactly = 6;
constexpr int out_of_iterations = 7;

void run(Fit& fit, const Misfit& first, const ClassicRules& rules, Index maxiter,
         ClassicOutcome& outcome) {
  const double ceiling = 2 / epsilon_of(fit.x().dtype);
  const bool limited = rules.conlim > 0 && rules.conlim <= ceiling;
  std::vector<ColumnRun> runs{{.stop = kernels::Stop::running, .limit = maxiter, .history = {}}};
  std::vector<kernels::LstsqGauge> gauges{{.residual_bound = rules.btol * first.b / first.residual,
                                           .atol = rules.atol,
                                           .condition_bound = limited ? rules.conlim : ceiling}};
  fit.improve(runs, gauges);
  const kernels::LstsqRule rule = gauges[0].rule;
  outcome.stop = rule == kernels::LstsqRule::none ? out_of_iterations : static_cast<int>(rule);
  if (rule == kernels::LstsqRule::condition && !limited) outcome.stop = ill_conditioned_exactly;
  outcome.iterations = runs[0].iterations;
  outcome.norm_a = gauges[0].norm_a;
  outcome.condition = gauges[0].condition;
}

}  // namespace

ClassicOutcome lstsq_classic(const MatrixOrOperator& a, ConstView b, View x,
                             const LstsqOptions& options, const ClassicRules& rules,
                             std::optional<ConstView> x0, std::optional<View> variances) {
  const LstsqMethod method = checked_options(options).method;
  const MatrixOrOperator ready = checked_problem(a, b, x, x0, options.device);
  check_vector(x, "x", x.rows);
  ClassicOutcome outcome;
  if (variances) fill(*variances, 0);
  if (b.size() == 0 || x.size() == 0) {
    fill(x, 0);
    if (b.size() > 0) outcome.residual = norm_of(packed_copy(b, b.device, x.dtype));
    outcome.undamped = outcome.residual;
    return outcome;
  }

  LstsqProblem problem(ready, x.dtype, options.damp);
  const Device device = problem.a.device();
  const Block sums = variances ? packed_copy(*variances, device, Dtype::float64) : Block();
  Fit fit(problem, {.method = method, .variances = sums.as<double>()}, b);
  Misfit misfit = fit.measure()[0];
  const Block centre = x0 ? packed_copy(*x0, device, x.dtype) : Block();
  if (centre.buffer) {
    copy_unchecked(centre, fit.x());
    fit.recentre();
    misfit = fit.measure()[0];
  }
  // Where b is zero, SciPy's lsmr drops a guess that is no answer, and its lsqr goes on from it.
  if (misfit.b == 0 && misfit.normal > 0 && method == LstsqMethod::lsmr) {
    fill(x, 0);
    return outcome;
  }
  const Index maxiter = problem.iteration_limit(options.maxiter);
  if (misfit.normal > 0 && maxiter > 0) {
    run(fit, misfit, rules, maxiter, outcome);
    misfit = fit.measure()[0];
  }

  if (centre.buffer) combine(1, centre, 1, fit.x());
  outcome.undamped = misfit.undamped / misfit.scale;
  outcome.residual = misfit.residual / misfit.scale;
  outcome.normal = norm_of(fit.normal_residual()) / misfit.scale;
  outcome.norm_x = norm_of(fit.x());
  outcome.norm_a /= problem.scaling(false).all;
  copy_unchecked(fit.x(), x);
  if (variances) copy_unchecked(sums, *variances);
  return outcome;
}

}  // namespace sparsa::detail
