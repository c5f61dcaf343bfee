#include "lstsq/fit.hpp"

#include "core/poll.hpp"
#include "dense/combine.hpp"
#include "device/dispatch.hpp"

namespace sparsa::detail {
namespace {

MethodFactory factory_for(const FitSetup& setup, Bidiagonalization& process) {
  return [&](const System& system) {
    return setup.method == LstsqMethod::lsqr ? make_lsqr(system, process, setup.variances)
                                             : make_lsmr(system, process);
  };
}

/// Of the column that has run longest, whichever residual is nearer to its bound.
Activity activity_of(const std::vector<ColumnRun>& runs,
                     const std::vector<kernels::LstsqGauge>& gauges) {
  const auto longest = std::ranges::max_element(runs, {}, &ColumnRun::iterations);
  const kernels::LstsqGauge& gauge = gauges[longest - runs.begin()];
  const double normal = kernels::over(gauge.normal, gauge.residual);
  const double normal_bound = gauge.normal_bound + gauge.atol * gauge.norm_a;
  const bool fits = gauge.residual * normal_bound <= normal * gauge.residual_bound;
  return {.name = "fitting",
          .iterations = longest->iterations,
          .residual = fits ? gauge.residual : normal,
          .target = fits ? gauge.residual_bound : normal_bound};
}

}  // namespace

Fit::Fit(LstsqProblem& problem, const FitSetup& setup, ConstView b)
    : problem_(problem),
      misfits_(b.cols),
      b_(packed_copy(b, problem.a.device(), widened(problem.a.dtype()))),
      top_(b_.view.device, b_.view.dtype, b.rows, b.cols),
      low_(b_.view.device, b_.view.dtype, problem.a.cols(), b.cols),
      normal_(b_.view.device, b_.view.dtype, problem.a.cols(), b.cols),
      x_(b_.view.device, problem.a.dtype(), problem.a.cols(), b.cols),
      previous_(b_.view.device, problem.a.dtype(), problem.a.cols(), b.cols),
      correction_(b_.view.device, problem.a.dtype(), problem.a.cols(), b.cols),
      process_(problem, setup.scaled, static_cast<int>(b.cols)),
      iteration_({factory_for(setup, process_), problem.a, nullptr, 1, reducer_}, process_.u(),
                 correction_) {
  const std::vector<double> scales = unit_scales(b_, "b");
  const std::vector<ColumnSize> sizes = scale_each(scales, b_);
  for (Index c = 0; c < b.cols; ++c) misfits_[c] = {.scale = scales[c], .b = sizes[c].norm};
  x_.buffer.fill(0);
}

std::vector<ColumnSize> Fit::scale_x(View into) const {
  std::vector<kernels::ColumnFactors> scales;
  for (const Misfit& misfit : misfits_) scales.push_back({misfit.scale, 0});
  copy_unchecked(x_, into);
  return combine(scales, into, into, problem_.norms());
}

Block Fit::scaled_x() const {
  Block x(low_.view.device, low_.view.dtype, low_.view.rows, low_.view.cols);
  scale_x(x);
  return x;
}

const std::vector<Misfit>& Fit::measure() {
  const auto x = scale_x(low_);
  // r = (b - A x, -damp x)
  problem_.a.apply(low_, top_);
  const auto top = combine(1, b_, -1, top_);
  const auto low = combine(-problem_.damp, low_, 0, low_);
  problem_.adjoint.apply(top_, normal_);
  const auto normal = combine(problem_.damp, low_, 1, normal_, problem_.weights());
  for (std::size_t c = 0; c < misfits_.size(); ++c) {
    Misfit& misfit = misfits_[c];
    // Squares may underflow.
    misfit.undamped = std::max(top[c].norm, top[c].largest);
    misfit.residual = std::hypot(misfit.undamped, low[c].norm);
    misfit.normal = normal[c].norm;
    misfit.size = x[c].norm;
    misfit.largest = x[c].largest;
    misfit.largest_residual = std::max(top[c].largest, low[c].largest);
  }
  return misfits_;
}

void Fit::recentre() {
  measure();
  copy_unchecked(top_, b_);
  x_.buffer.fill(0);
}

void Fit::improve(std::vector<ColumnRun>& runs, std::vector<kernels::LstsqGauge>& gauges,
                  const KeepGoing& keep_going) {
  std::vector<double> to_unit;
  std::vector<kernels::ColumnFactors> back;
  for (std::size_t c = 0; c < runs.size(); ++c) {
    const double residual = runs[c].stop == kernels::Stop::running ? misfits_[c].residual : 0;
    to_unit.push_back(kernels::over(1, residual));
    back.push_back({residual / misfits_[c].scale, 1});
    runs[c].start = 1;
  }
  scale_each(to_unit, top_);
  if (problem_.damp > 0) scale_each(to_unit, low_);
  process_.load(top_, low_, gauges);
  iteration_.run(runs, [&] {
    if (supervised()) announce(activity_of(runs, process_.fetch_gauges()));
    return !keep_going ||
           keep_going(std::ranges::max_element(runs, {}, &ColumnRun::iterations)->iterations);
  });
  gauges = process_.fetch_gauges();
  copy_unchecked(x_, previous_);
  combine(back, correction_, x_);
}

void Fit::undo(Index column) {
  copy_unchecked(previous_.view.columns(column), x_.view.columns(column));
}

}  // namespace sparsa::detail
