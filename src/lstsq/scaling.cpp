#include "lstsq/scaling.hpp"

#include <iomanip>

#include "device/dispatch.hpp"
#include "device/message.hpp"
#include "matrix/combine.hpp"
#include "solve/wide_blocks.hpp"

namespace sparsa::detail {
namespace {

/// Below this spread of the norms, scaling would not repay the trial.
constexpr double worthwhile_spread = 10;

/// Solves A x = 0, scaled, from a random x with elements near 1. Its part in the null space stays,
/// and the chance that such a part is under 1e-5 is about 1e-5. Empty columns take no part.
/// It leaves out the damping: if only a small one makes x unique, a scaled run would stop too soon.
bool has_full_rank(const FusedOperator& a, Index maxiter) {
  LstsqProblem problem(*a.matrix(), a.dtype(), 0);
  const Block zero(a.device(), a.dtype(), a.rows());
  zero.buffer.fill(0);
  Fit fit(problem, {.method = "lsqr", .scaled = true}, zero);

  const Block guess(a.device(), widened(a.dtype()), a.cols());
  const ConstView weights(problem.weights().each, Dtype::float64, a.device(), a.cols());
  const Block diagonal = packed_copy(weights, a.device(), guess.view.dtype);
  fill_hashed(guess, 0);
  with_wide(a.dtype(), [&]<class T>(T) {
    sweep(a.device(), {a.cols()},
          kernels::ScaleByDiagonal<T>{diagonal.as<T>(), guess.as<T>(), guess.as<T>()});
  });
  copy_unchecked(guess, fit.x());

  std::vector<ColumnRun> runs{{.limit = maxiter, .history = {}}};
  for (double before = HUGE_VAL;;) {
    const double left = sizes_of(fit.x(), problem.norms())[0].norm;
    if (left <= 1e-5) return true;
    if (!(left < before / 2) || runs[0].iterations >= maxiter) return false;
    before = left;
    fit.measure();
    runs[0].stop = kernels::Stop::running;
    std::vector<kernels::LstsqGauge> gauges{
        {.residual_bound = is_single(a.dtype()) ? 1e-5 : 1e-10}};
    fit.improve(runs, gauges);
  }
}

}  // namespace

ScalingChoice choose_scaling(LstsqProblem& problem, const LstsqOptions& options) {
  const bool stored = problem.a.matrix() != nullptr;
  if (options.scaling == "columns" && !stored) {
    fail("scaling \"columns\" needs a matrix: the norms of an operator's columns are not known");
  }
  if (options.scaling != "auto") return {options.scaling == "columns", "The scaling was stated."};
  if (!stored) return {false, "The norms of an operator's columns are not known."};
  if (problem.a.rows() < problem.a.cols()) {
    return {false, "The matrix is wide, so scaling would not give the least x."};
  }
  const std::string spread =
      join("The columns' norms differ by a factor of ", std::setprecision(2), problem.spread());
  if (problem.spread() <= worthwhile_spread) return {false, spread + ", too little to scale them."};
  if (has_full_rank(problem.a, LstsqGoal(options, problem).maxiter)) {
    return {true, spread + ", and a trial showed them to be independent."};
  }
  return {false, spread + ", but a trial did not show them to be independent."};
}

}  // namespace sparsa::detail
