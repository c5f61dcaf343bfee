#include "solve/verify/null_search.hpp"

#include <algorithm>

#include "device/dispatch.hpp"
#include "solve/select/fallback_policy.hpp"

namespace sparsa::detail {

bool seek_null_vector(Verifier& verifier, KrylovSolver& krylov, const Block& weights,
                      Index most_iterations, const std::function<bool()>& keep_going) {
  // A random start has a component of about 1 / sqrt(n) along a null vector, far above this.
  constexpr double vanished = 1e-7;
  constexpr int most_runs = 6;
  const Dtype dtype = verifier.x().dtype;
  // Not far below this the residual is only the rounding error of A v, and a method diverges.
  const double rounding = (is_single(dtype) ? 4 : 32) * epsilon_of(dtype);
  const double deepest = is_single(dtype) ? 1e-4 : 1e-10;
  const bool weighted = krylov.recipe().weighted;

  verifier.load_homogeneous();
  double left = 1;
  for (int round = 0; round < most_runs; ++round) {
    // If the entries are exact, a null vector's residual can fall below the rounding level.
    const double cut = left > rounding ? std::max(deepest, rounding / (2 * left)) : deepest;
    const double start = verifier.hand_over(weighted).front().handed;
    std::vector<ColumnRun> runs{{.stop = kernels::Stop::running,
                                 .limit = most_iterations,
                                 .start = start,
                                 .target = start * cut,
                                 .history = {}}};
    if (start > 0) {
      krylov.run(runs, weights, [&] {
        const Trend trend = trend_of(runs[0].history, runs[0].target);
        return trend.needed < static_cast<double>(most_iterations) && keep_going();
      });
      if (!(verifier.correct(1, weighted).front().largest_x > vanished)) return false;
    }
    const kernels::ColumnCheck check = verifier.measure_backward({}).front();
    left = check.reducible.weighted / check.signs.terms;
    if (left <= rounding && check.signs.margin <= epsilon_of(dtype) / 2 &&
        (left <= 1e-13 || verifier.may_be_null())) {
      return true;
    }
    if (runs[0].stop != kernels::Stop::target) return false;
  }
  return false;
}

}  // namespace sparsa::detail
