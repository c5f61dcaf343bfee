#include "lstsq/trial.hpp"

#include "dense/wide_blocks.hpp"
#include "device/dispatch.hpp"
#include "device/kernels/elementwise.hpp"

namespace sparsa::detail {
namespace {

/// x = factors x, for a vector in double precision.
void weigh(View x, kernels::RowFactors factors) {
  if (factors.each == nullptr) return void(scale_each({factors.all}, x));
  const Block diagonal =
      packed_copy({factors.each, Dtype::float64, x.device, x.rows}, x.device, x.dtype);
  with_wide(x.dtype, [&]<class T>(T) {
    sweep(x.device, {x.rows},
          kernels::ScaleByDiagonal<T>{diagonal.as<T>(), elements<T>(x), elements<T>(x)});
  });
}

/// D times elements near 1, but zero for an empty column.
Block random_start(const LstsqProblem& problem, bool scaled) {
  Block x(problem.a.device(), widened(problem.a.dtype()), problem.a.cols());
  fill_hashed(x, 0);
  weigh(x, problem.weights());
  if (!scaled) {
    weigh(x, problem.norms());
    weigh(x, problem.scaling(false));
  }
  return x;
}

/// The largest element of A x, each over the norm of its row, and all over x's largest.
double leak_of(LstsqProblem& problem, const Fit& fit, const Misfit& misfit) {
  const Block rows = packed_copy(fit.residual());
  weigh(rows, {problem.rows().weights.as<double>()});
  return sizes_of(rows)[0].largest / misfit.largest;
}

}  // namespace

Trial run_trial(LstsqProblem& problem, bool scaled, Index maxiter, const KeepGoing& keep_going) {
  const Dtype dtype = problem.a.dtype();
  const double epsilon = epsilon_of(dtype);
  const Block zero(problem.a.device(), dtype, problem.a.rows());
  zero.buffer.fill(0);
  Fit fit(problem, {.method = LstsqMethod::lsqr, .scaled = scaled}, zero);
  copy_unchecked(random_start(problem, scaled), fit.x());
  const kernels::RowFactors unscaling =
      scaled ? problem.norms() : kernels::RowFactors{.all = problem.scaling(false).inverse_of_all};

  Trial trial;
  std::vector<ColumnRun> runs{{.limit = maxiter, .history = {}}};
  double norm = 1;
  double left_before = HUGE_VAL;
  for (double residual_before = HUGE_VAL;;) {
    const double left = sizes_of(fit.x(), unscaling)[0].norm;
    // A random x has so small a null-space component with about this probability.
    trial.finished = trial.full_rank = left <= 1e-5;
    if (trial.finished || runs[0].stop == kernels::Stop::cancelled) return trial;
    const Misfit misfit = fit.measure()[0];
    if (runs[0].iterations >= maxiter || !std::isfinite(misfit.residual)) return trial;

    const double floor = 2 * epsilon * norm * left;
    if (misfit.residual <= 2 * floor ||
        !(left < left_before / 2 || misfit.residual < residual_before / 2)) {
      trial.finished = true;
      trial.blind =
          problem.rows().spread > 100 &&
          leak_of(problem, fit, misfit) > std::min(1e-3, 100 * epsilon * norm * trial.inverse);
      return trial;
    }
    left_before = left;
    residual_before = misfit.residual;
    runs[0].stop = kernels::Stop::running;
    std::vector<kernels::LstsqGauge> gauges{
        {.residual_bound = std::max(is_single(dtype) ? 1e-5 : 1e-10, floor / misfit.residual)}};
    fit.improve(runs, gauges, keep_going);
    trial.inverse = std::max(trial.inverse, inverse_norm(gauges[0]));
    norm = std::max(norm, gauges[0].largest_column);
  }
}

}  // namespace sparsa::detail
