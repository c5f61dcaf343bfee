#include "lstsq/convergence_test.hpp"

#include "lstsq/trial.hpp"

namespace sparsa::detail {

using kernels::over;

namespace {

/// A run that reduces a residual by this factor has seen all the singular values present in it.
double exploring_gain(const kernels::Standard& asked) {
  return asked.single() || asked.stated ? 1e-3 : 1e-5;
}

}  // namespace

LstsqConvergenceTest::LstsqConvergenceTest(const Misfit& first)
    : misfit(first),
      residual_left_(first.residual),
      normal_left_(2 * first.normal),
      least_normal_(first.normal) {
  outcome.history = {over(first.residual, first.b)};
}

double LstsqConvergenceTest::residual() const {
  if (!std::isfinite(misfit.residual)) return HUGE_VAL;
  return std::fmin(over(misfit.residual, misfit.b), over(misfit.normal, misfit.residual));
}

double LstsqConvergenceTest::backward() const {
  return over(std::fmin(misfit.residual, misfit.normal / norm), misfit.b + norm * misfit.size);
}

double LstsqConvergenceTest::largest_element(const LstsqSetting& setting) const {
  const double bound = misfit.largest / setting.largest_scaling;
  return setting.scaled ? std::min(peak, misfit.size) : bound;
}

// Assumes, within limits, that the error is distributed over the unknowns as x is.
double LstsqConvergenceTest::spreading(const LstsqSetting& setting) const {
  return std::clamp(over(largest_element(setting), misfit.size), 0.03, 1.0);
}

double LstsqConvergenceTest::per_unit(const LstsqSetting& setting, double field_range) const {
  return std::max(setting.largest_scaling / misfit.largest,
                  field_range / std::min(largest_element(setting), misfit.size));
}

kernels::LstsqGauge LstsqConvergenceTest::aim(const LstsqSetting& setting, double inverse,
                                              bool regular) const {
  const kernels::Standard& asked = setting.asked;
  const bool first = outcome.iterations == 0;
  // A run misses components below its target, so the default target matches a dense method's
  // accuracy. Later runs aim so low that only rounding can keep them from halving a residual.
  const double aim = first ? (asked.stated ? 0.9 * asked.rtol : asked.rounding()) : asked.rtol / 4;
  kernels::LstsqGauge gauge{.residual_bound = aim * over(misfit.b, misfit.residual),
                            .normal_bound = aim * setting.sharpness,
                            .known_inverse = inverse};
  if (asked.error >= 1) return gauge;
  const double error = asked.error / 10;
  gauge.error_bound = error / (per_unit(setting, range) * spreading(setting) * misfit.residual);
  if (!(gauge.error_bound < HUGE_VAL)) gauge.error_bound = 0;
  if (first) {
    const double gain = exploring_gain(asked) / 2;
    gauge.residual_bound = std::min(gauge.residual_bound, gain);
    gauge.normal_bound = std::min(gauge.normal_bound, gain * misfit.normal / misfit.residual);
    gauge.error_share = error / 3;
  }
  gauge.regular = regular && !first && gauge.error_bound > 0 && aim > setting.epsilon;
  return gauge;
}

bool LstsqConvergenceTest::take(const ColumnRun& run, const kernels::LstsqGauge& gauge,
                                const Misfit& now, const kernels::Standard& asked) {
  outcome.iterations = run.iterations;
  for (const double estimate : run.history) {
    outcome.history.push_back(estimate * misfit.residual / misfit.b);
  }
  diverged = run.stop == kernels::Stop::diverged || !std::isfinite(now.residual + now.normal);
  // Near the answer, |r| changes by less than its rounding.
  const double doubt = asked.rounding() * (misfit.b + norm * misfit.size);
  if (diverged || run.stop == kernels::Stop::breakdown || now.residual > misfit.residual + doubt) {
    halved = gained = false;
    return false;
  }

  const double residual_left = gauge.residual * misfit.residual;
  const double normal_left = gauge.normal * misfit.residual;
  const double gain = std::min(gauge.residual, over(normal_left, misfit.normal));
  explored |= gain <= exploring_gain(asked);
  halved = now.residual < misfit.residual / 2 || now.normal < least_normal_ / 2;
  gained = residual_left < residual_left_ / 2 || normal_left < normal_left_ / 2;
  residual_left_ = residual_left;
  normal_left_ = normal_left;
  least_normal_ = std::min(least_normal_, now.normal);
  norm = std::max(norm, gauge.largest_column);
  seen_inverse = std::max(seen_inverse, inverse_norm(gauge));
  misfit = now;
  return true;
}

kernels::Evidence LstsqConvergenceTest::evidence(const LstsqSetting& setting, double inverse,
                                                 double share) const {
  const double left = inverse * std::min(residual_left_, inverse * normal_left_);
  // Rounding errors are local, so those of a large field do not count against a small one.
  const double rounding = setting.epsilon * norm * inverse *
                          (largest_element(setting) + share * inverse * misfit.largest_residual);
  const kernels::Standard usual = kernels::Standard::of(-1, 0, setting.asked.single());
  return {.residual = residual(),
          // Beyond what the rounding of x itself explains.
          .backward = std::max(0.0, backward() - setting.asked.epsilon),
          .shown = left * spreading(setting) * per_unit(setting, range) +
                   rounding * per_unit(setting, 1) + setting.asked.epsilon,
          .hidden_condition = norm * inverse,
          .settled = !halved && backward() <= 1000 * usual.rtol};
}

void LstsqConvergenceTest::conclude(const kernels::Evidence& found,
                                    const kernels::Standard& asked) {
  const kernels::Verdict verdict = kernels::judge(found, asked);
  if (verdict == kernels::Verdict::unfinished) {
    if (!found.exhausted) return;
    outcome.unproven = true;
    return end(diverged ? Reason::diverged : Reason::precision_limit, false, found.error());
  }
  // If |r| is small, its angle with the columns is lost in rounding.
  const bool near = misfit.normal <= asked.rtol * misfit.b;
  end(verdict == kernels::Verdict::tolerance ? Reason::tolerance : Reason::precision_limit,
      kernels::is_success(verdict) || near, found.error());
}

void LstsqConvergenceTest::end(Reason reason, bool converged, double error) {
  outcome.reason = reason;
  outcome.converged = converged;
  outcome.residual = over(misfit.undamped, misfit.b);
  outcome.normal_residual = over(misfit.normal, misfit.residual);
  outcome.error = std::isfinite(error) ? error : 1;
}

}  // namespace sparsa::detail
