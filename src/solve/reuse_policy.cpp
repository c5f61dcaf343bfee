#include "solve/reuse_policy.hpp"

#include <algorithm>
#include <cmath>

#include "device/dispatch.hpp"

namespace sparsa::detail {
namespace {

/// Past these spreads of the diagonal's change, the interpolation no longer follows the
/// coefficients, and a kept cycle costs more iterations than a refresh would.
constexpr double spread_to_rebuild = 8;
constexpr double spread_to_refresh = 1.5;
/// A uniform factor changes no iterate, but must not take the vectors out of range.
constexpr double factor_to_refresh = 1e3;

/// The growth in iterations, relative to a fresh hierarchy, that triggers each action.
constexpr double slowdown_to_refresh = 1.15;
constexpr double slowdown_to_rebuild = 1.3;
constexpr double slowdown_to_interrupt = 1.5;
/// Iterations for each digit, until a solve has shown them.
constexpr double assumed_pace = 4;

struct Drift {
  double spread;
  double factor;
};

Drift drift_of(const Analysis& now, const Block& before) {
  const View diagonal = now.diagonal;
  return with_scalar(diagonal.dtype, [&]<class T>(T) {
    using Measure = kernels::MeasureDrift<T>;
    const auto totals = over_ranks(now.halo, reduce(diagonal.device, {diagonal.rows},
                                                    Measure{now.diagonal.as<T>(), before.as<T>(),
                                                            now.kinds.as<kernels::RowKind>()}));
    const double growth = totals.value[Measure::growth];
    const double shrinkage = totals.value[Measure::shrinkage];
    return Drift{growth * shrinkage, std::max(growth, shrinkage)};
  });
}

void remember(const Block& diagonal, Block& copy) {
  if (copy.buffer) {
    copy_unchecked(diagonal, copy);
  } else {
    copy = packed_copy(diagonal);
  }
}

}  // namespace

void ReusePolicy::after(Reuse done, const Analysis& now) {
  if (done == Reuse::rebuild) {
    remember(now.diagonal, built_diagonal_);
    built_pace_ = 0;
  } else if (done == Reuse::refresh) {
    remember(now.diagonal, fresh_diagonal_);
  } else if (!stale()) {
    remember(built_diagonal_, fresh_diagonal_);
  }
  if (done != Reuse::keep) fresh_pace_ = 0;
  latest_ = done;
  due_ = Reuse::keep;
}

void ReusePolicy::note(Effort effort) {
  // The first few iterations say little of the rest.
  if (!(effort.digits >= 2)) return;
  const auto iterations = static_cast<double>(effort.iterations);
  const auto exceeds = [&](double pace) { return iterations > pace * effort.digits + 1; };
  if (latest_ != Reuse::keep) fresh_pace_ = iterations / effort.digits;
  if (latest_ == Reuse::rebuild || built_pace_ == 0) built_pace_ = fresh_pace_;

  if (latest_ == Reuse::keep && exceeds(slowdown_to_refresh * fresh_pace_)) due_ = Reuse::refresh;
  if (latest_ == Reuse::refresh && exceeds(slowdown_to_rebuild * built_pace_)) {
    due_ = Reuse::rebuild;
  }
}

Reuse ReusePolicy::advice(const Analysis& now) const {
  if (due_ == Reuse::rebuild) return Reuse::rebuild;
  Drift drift = drift_of(now, built_diagonal_);
  if (!(drift.spread <= spread_to_rebuild)) return Reuse::rebuild;
  if (due_ == Reuse::refresh || fresh_pace_ == 0) return Reuse::refresh;
  if (stale()) drift = drift_of(now, fresh_diagonal_);
  const bool close = drift.spread <= spread_to_refresh && drift.factor <= factor_to_refresh;
  return close ? Reuse::keep : Reuse::refresh;
}

Index ReusePolicy::allowance(double digits) const {
  const double pace = built_pace_ > 0 ? built_pace_ : assumed_pace;
  return 3 + std::llround(slowdown_to_interrupt * pace * std::clamp(digits, 2.0, 32.0));
}

}  // namespace sparsa::detail
