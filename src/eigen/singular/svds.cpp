// The public svds: each method in turn, until one's triplets pass the test.
#include <algorithm>

#include "device/dispatch.hpp"
#include "eigen/singular/problem.hpp"
#include "eigen/verify.hpp"

namespace sparsa {

using namespace detail;

namespace {

class SingularAttempts {
 public:
  SingularAttempts(const MatrixOrOperator& a, const EigenOptions& options)
      : options_(options),
        stopping_(options.callback, options.time_limit),
        problem_(a, options),
        home_(device_in(a)),
        setup_seconds_(stopping_.seconds()),
        start_(setup_seconds_) {}

  SingularTriplets run() {
    problem_.stated.which == WhichWord::smallest ? find_smallest() : find_largest();
    return result();
  }

 private:
  void find_largest() {
    take(by_products(problem_, options_.k, 1, false, allowance()));
    if (std::ranges::none_of(best_->measures, &PairMeasure::over_rtol)) return;
    // Whether rounding excuses a residual depends on the rows and columns where it is.
    problem_.measure_both_sides();
    if (!problem_.uneven()) return;
    best_->measures = problem_.measure(*best_);
    if (may_go_on() && (!has_converged() || is_doubtful())) {
      take(by_products(problem_, options_.k, 1, true, allowance()));
    }
  }

  void find_smallest() {
    problem_.measure_both_sides();
    if (problem_.cols <= 100 || problem_.large == 0) {
      if (!take(by_products(problem_, problem_.cols, 1, problem_.uneven(), allowance()))) return;
    }
    if (problem_.stated.method == EigenMethodWord::krylov) {
      if (!best_) take(by_products(problem_, options_.k, -1, false, allowance()));
      return;
    }
    if (problem_.b.matrix() == nullptr && !turn_to_matrix()) return;
    if (!find_by_factors() && !(best_ && best_->report.reason != Reason::slow)) {
      take(by_products(problem_, options_.k, -1, false, allowance()));
    }
  }

  /// An operator is formed once products alone have failed, or have cost as much as that would.
  /// Returns whether it has been, and the search is to go on.
  bool turn_to_matrix() {
    std::optional<std::optional<EigenOperand>> matrix;
    const auto formed = [&] {
      if (!matrix) matrix = problem_.b.formed(false);
      return matrix->has_value();
    };
    if (!best_ && !(problem_.uneven() && formed())) {
      Allowance patience = allowance();
      patience.gives_way = [&](Index steps) {
        return steps >= std::max<Index>(1500, problem_.cols) && formed();
      };
      if (!take(by_products(problem_, options_.k, -1, false, patience))) return false;
    }
    if (formed()) problem_.replace(**matrix);
    return formed();
  }

  /// Returns whether there were any. The less the damping, the better tiny values are told apart,
  /// but the more their rounding spoils the others.
  bool find_by_factors() {
    double damping = 0x1p-36 * problem_.small;
    for (int attempt = 0; attempt < 3; ++attempt) {
      Allowance patience = allowance();
      // Many values under the damping look like one cluster, and converge slowly.
      if (attempt == 0)
        patience.gives_way = [&](Index steps) { return steps > 300 + 30 * options_.k; };
      std::optional<Triplets> found = by_factors(problem_, damping, patience);
      if (!found) return attempt > 0;
      const double greatest = found->values.empty() ? 0 : found->values.front().real();
      const double next = attempt > 0 && greatest < problem_.rounding() * problem_.large
                              ? 0x1p-26 * problem_.large
                              : std::max(1e-2 * greatest, 0x1p-46 * problem_.small);
      const bool was_slow = found->report.reason == Reason::slow;
      if (!take(std::move(*found)) && !(attempt == 0 && is_doubtful() && may_go_on())) break;
      if (!was_slow && next > damping / 4 && next < 4 * damping) break;
      damping = next;
    }
    return true;
  }

  Allowance allowance() { return Allowance{stopping_, options_.maxiter}.after(spent_); }
  bool may_go_on() {
    return (!options_.maxiter || spent_ < *options_.maxiter) &&
           stopping_.interruption() == Reason::none;
  }
  bool is_doubtful() const {
    return problem_.uneven() && std::ranges::any_of(best_->measures, &PairMeasure::doubtful);
  }
  bool has_converged() const { return report_on(*best_).converged; }

  Report report_on(const Triplets& found) const {
    return summarize(found.report, options_.k, problem_.rtol, found.measures, false);
  }

  /// Returns whether another attempt is needed and allowed.
  bool take(Triplets found) {
    const Index iterations = found.report.iterations;
    found.report.iterations = spent_ += iterations;
    const Report report = report_on(found);
    const double now = stopping_.seconds();
    list_.push_back(
        {report.method, "none", iterations, report.residual, report.reason, now - start_});
    start_ = now;
    const auto worth = [&](const Triplets& some) {
      return std::tuple(report_on(some).converged,
                        std::ranges::count_if(some.measures, &PairMeasure::converged),
                        std::ranges::count(some.measures, false, &PairMeasure::doubtful));
    };
    if (!best_ || worth(found) >= worth(*best_)) {
      best_ = std::move(found);
      best_scale_ = problem_.b.scale();
    }
    return !has_converged() && may_go_on();
  }

  SingularTriplets result() {
    Triplets& found = *best_;
    const Dtype given = problem_.given;
    if (is_single(given)) {
      round_to(given, found.left);
      round_to(given, found.right);
      take_residuals(found.measures, problem_.measure(found));
    }
    SingularTriplets result;
    const std::vector<Index> good = converged_among(found.measures, result.residuals);
    std::vector<double> kept;
    kept.reserve(good.size());
    for (const Index j : good) {
      kept.push_back(unscaled(found.values[j], best_scale_, is_single(given)).real());
    }
    result.values =
        Vector(kept).astype(is_single(given) ? Dtype::float32 : Dtype::float64).to(home_);
    result.vectors = delivered(problem_.wide ? found.right : found.left, good, given, home_);
    result.right_vectors = delivered(problem_.wide ? found.left : found.right, good, given, home_);
    Report& report = result.report = report_on(found);
    report.device = problem_.device.name();
    report.setup_seconds = setup_seconds_;
    report.solve_seconds = stopping_.seconds() - setup_seconds_;
    report.attempts = std::move(list_);
    if (!report.converged) throw SvdsConvergenceError(std::move(result));
    return result;
  }

  const EigenOptions& options_;
  StoppingCriteria stopping_;
  SingularProblem problem_;
  Device home_;
  double setup_seconds_;
  /// Of the present attempt.
  double start_;
  std::vector<Attempt> list_;
  Index spent_ = 0;
  std::optional<Triplets> best_;
  /// Forming a matrix may change its scale.
  double best_scale_ = 1;
};

}  // namespace

SvdsConvergenceError::SvdsConvergenceError(SingularTriplets converged)
    : ConvergenceError(converged.report, converged.right_vectors),
      result_(std::make_shared<const SingularTriplets>(std::move(converged))) {}

SingularTriplets svds(const MatrixOrOperator& a, const EigenOptions& options) {
  return SingularAttempts(a, options).run();
}

}  // namespace sparsa
