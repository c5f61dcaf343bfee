#include "eigen/verify.hpp"

#include <algorithm>
#include <iomanip>
#include <sparsa/blas.hpp>
#include <tuple>

#include "core/message.hpp"
#include "device/dispatch.hpp"
#include "eigen/kernels/eigenpairs.hpp"
#include "operator/operator.hpp"

namespace sparsa {
namespace detail {
namespace {

std::string advice(Reason reason, bool could_shift) {
  const char* shift = could_shift ? ", or give a sigma near the values wanted" : "";
  if (reason == Reason::maxiter) return join("maxiter was reached; raise it or loosen rtol", shift);
  if (reason == Reason::time_limit) return "time_limit was reached; raise it or loosen rtol";
  if (reason == Reason::cancelled) return "the search was cancelled";
  if (reason == Reason::breakdown) return "a product or a solve failed, or was not finite";
  if (reason == Reason::tie)
    return "too many values are equally wanted; choose another which, or a sigma";
  if (reason == Reason::refused) return "no shift was found outside the wanted end of the spectrum";
  return join("the residuals stopped falling; loosen rtol", shift);
}

Dtype result_type(bool complex, bool single) {
  if (complex) return single ? Dtype::complex64 : Dtype::complex128;
  return single ? Dtype::float32 : Dtype::float64;
}

using Sums = kernels::MeasurePairs<double>;

/// `a` gives the sizes of the rows, and may be null for ones.
std::vector<Sums::Totals> sums_of(const std::vector<Scalar>& values, ConstView x, ConstView ax,
                                  ConstView mx, const EigenOperand* a) {
  const Index count = std::ssize(values);
  const Block lambdas = packed_copy(values, x.device, Dtype::complex128);
  const Buffer totals = Buffer::of<Sums::Totals>(x.device, count);
  with_wide(x.dtype, [&]<class T>(T) {
    for (Index first = 0; first < count; first += kernels::max_columns) {
      const auto columns = static_cast<int>(std::min<Index>(kernels::max_columns, count - first));
      kernels::MeasurePairs<T> kernel{lambdas.as<kernels::Complex<double>>() + first,
                                      elements<T>(x) + first,
                                      elements<T>(ax) + first,
                                      elements<T>(mx) + first,
                                      x.row_stride,
                                      a != nullptr ? a->weights() : nullptr,
                                      a != nullptr ? a->rows().typical : 1};
      sweep_into(x.device, {x.rows, columns}, kernel,
                 totals.as<double>() + first * Sums::Totals::count);
    }
  });
  return fetch(totals.as<Sums::Totals>(), x.device, count);
}

/// If row norms differ widely, the plain residual ignores the small rows, and rounding in the large
/// ones dominates it and its limit. So this measures the residual of the equilibrated problem.
void judge_without_units(const EigenProblem& problem, const std::vector<Scalar>& values,
                         ConstView x, ConstView ax, ConstView mx, std::vector<PairMeasure>& pairs) {
  const auto& [units, weights] = problem.units();
  const double rounding = rounding_share(problem);
  const Block even_x = scaled_rows(units, x);
  const auto sums =
      sums_of(values, even_x, scaled_rows(weights, ax), scaled_rows(weights, mx), nullptr);
  for (std::size_t j = 0; j < pairs.size(); ++j) {
    const auto norm = [&](int which) { return std::sqrt(sums[j].value[which]); };
    const double value = std::abs(values[j]);
    const double mass = norm(Sums::mass);
    const PairMeasure even =
        judge(problem.rtol, rounding, mass > 0 ? norm(Sums::residual) : HUGE_VAL, value * mass,
              std::max(value * mass, 10 * norm(Sums::sized)));
    PairMeasure& pair = pairs[j];
    pair.doubtful = even.doubtful;
    if (pair.converged()) {
      if (even.converged() ||
          even.norm <= 10 * std::max(problem.rtol, telling_residual) * value * mass)
        continue;
      // Rounding in the entries moves the value by so much, and mixes its vector with others.
      const double of_mass = problem.definite ? 1 : std::max(1.0, value / problem.small_value);
      const double blur = rounding / 10 * of_mass * sums[j].value[Sums::sized] /
                          std::abs(dot(x.columns(j), mx.columns(j)));
      if (even.norm <= std::max(blur * mass, of_mass * even.limit)) continue;
    }
    // As a share of its limit, so that the plain residual is still what is reported.
    pair.limit = even.norm > 0 ? pair.norm * (even.limit / even.norm) : pair.norm;
  }
}

}  // namespace

PairMeasure judge(double rtol, double rounding, double norm, double reference, double size) {
  if (!std::isfinite(norm + reference + size)) return {HUGE_VAL, 0, HUGE_VAL};
  return {norm, std::max(rtol * reference, rounding * size),
          norm == 0 ? 0 : norm / std::max(reference, 1e-5 * size), norm > rtol * reference,
          norm > std::max(rtol, telling_residual) * reference};
}

std::vector<double> residual_norms(const std::vector<Scalar>& values, ConstView y, ConstView x) {
  std::vector<double> norms;
  for (const Sums::Totals& sums : sums_of(values, x, y, x, nullptr)) {
    norms.push_back(std::sqrt(sums.value[Sums::residual]));
  }
  return norms;
}

std::vector<double> sizes_at(const EigenOperand& a, ConstView x) {
  std::vector<double> sizes;
  for (const Sums::Totals& sums : sums_of(std::vector<Scalar>(x.cols), x, x, x, &a)) {
    sizes.push_back(std::sqrt(sums.value[Sums::sized]));
  }
  return sizes;
}

std::vector<PairMeasure> measure(const EigenProblem& problem, const std::vector<Scalar>& values,
                                 ConstView x, ConstView ax, ConstView mx) {
  const Index count = std::ssize(values);
  if (count == 0) return {};
  const double largest =
      std::abs(std::ranges::max(values, {}, [](Scalar v) { return std::abs(v); }));
  const double rounding = rounding_share(problem);
  const auto sums = sums_of(values, x, ax, mx, &problem.a);
  // For a large value the rounding in M x counts too, which is not small beside M x if M is stiff.
  const bool cancels = problem.m && largest > problem.small_value;
  const auto mass_sums = cancels ? sums_of(values, x, x, x, &*problem.m) : sums;
  bool needs_units = problem.m && problem.m->rows().spread() > 1e6;
  std::vector<PairMeasure> pairs;
  for (Index j = 0; j < count; ++j) {
    const auto norm = [&](int which) { return std::sqrt(sums[j].value[which]); };
    const double mass = norm(Sums::mass);
    const double value = std::abs(values[j]);
    const double own = norm(Sums::sized);
    // The rounding error of the largest value found reaches the others. It is allowed for only if
    // it is near the rounding of the rows that support x, or too small to affect x's eigenvalue.
    const double bearable = std::max(1e3 * own, telling_residual / rounding * value * mass);
    const double size = std::max({own, value * mass,
                                  cancels ? value * std::sqrt(mass_sums[j].value[Sums::sized]) : 0,
                                  std::min(largest * mass, bearable)});
    PairMeasure pair = judge(problem.rtol, rounding, mass > 0 ? norm(Sums::residual) : HUGE_VAL,
                             value * mass, size);
    const bool is_plain_zero =
        value * mass <= pair.limit &&
        pair.limit <= telling_residual * std::min(largest, problem.small_value) * mass;
    pair.doubtful = pair.doubtful && !is_plain_zero;
    needs_units =
        needs_units ||
        (pair.converged() ? pair.doubtful : pair.norm <= rounding * problem.a.rows().bulk * own);
    pairs.push_back(pair);
  }
  if (needs_units && problem.uneven()) judge_without_units(problem, values, x, ax, mx, pairs);
  return pairs;
}

std::vector<PairMeasure> measure(const EigenProblem& problem, const std::vector<Scalar>& values,
                                 ConstView x) {
  if (values.empty()) return {};
  const Block mx = problem.m ? problem.m->times(x) : Block();
  return measure(problem, values, x, problem.a.times(x), problem.m ? mx : x);
}

bool has_converged(const EigenProblem& problem, Candidates& found) {
  if (found.pairs.empty()) found.pairs = measure(problem, found.values, found.vectors);
  return !found.report.gave_up() && (found.exhaustive || std::ssize(found.values) == problem.k) &&
         std::ranges::all_of(found.pairs, &PairMeasure::converged);
}

bool is_settled(const EigenProblem& problem, Candidates& found) {
  return has_converged(problem, found) &&
         (found.careful || std::ranges::none_of(found.pairs, &PairMeasure::doubtful));
}

Report report_on(const EigenProblem& problem, Candidates& found) {
  const bool converged = has_converged(problem, found);
  return summarize(found.report, converged ? std::ssize(found.values) : problem.k, problem.rtol,
                   found.pairs, !problem.sigma);
}

void round_to(Dtype dtype, View block) {
  copy_unchecked(packed_copy(block, block.device, dtype), block);
}

void take_residuals(std::vector<PairMeasure>& pairs, const std::vector<PairMeasure>& rounded) {
  for (std::size_t j = 0; j < pairs.size(); ++j) pairs[j].relative = rounded[j].relative;
}

Report summarize(const MethodReport& run, Index k, double rtol,
                 const std::vector<PairMeasure>& pairs, bool could_shift) {
  Report report;
  static_cast<Outcome&>(report) = {true, word_for(Reason::tolerance), run.iterations, 0, NAN};
  report.method = run.method;
  report.preconditioner = run.preconditioner;
  report.rationale = run.rationale;
  report.history = run.history;
  report.hierarchy = run.hierarchy;
  report.tolerance = rtol;
  if (k == 0) {
    report.message = "no eigenvalue lies on that side of sigma";
    return report;
  }
  const Reason failure = run.gave_up() ? run.reason : Reason::stagnation;
  bool limited = false;
  report.columns.assign(k, {false, word_for(failure), run.iterations, HUGE_VAL, NAN});
  for (std::size_t j = 0; j < pairs.size(); ++j) {
    Outcome& column = report.columns[j];
    column.residual = pairs[j].relative;
    column.converged = pairs[j].converged();
    if (!column.converged) continue;
    const bool over = pairs[j].over_rtol || column.residual > rtol;
    column.reason = word_for(over ? Reason::precision_limit : Reason::tolerance);
    limited = limited || over;
  }
  const Index good = std::ranges::count(report.columns, true, &Outcome::converged);
  report.residual = std::ranges::max(report.columns, {}, &Outcome::residual).residual;
  const std::string steps =
      join(report.iterations, report.iterations == 1 ? " iteration" : " iterations");
  const std::string reached =
      join("a relative residual of ", std::setprecision(2), report.residual);
  if (good == k && !run.gave_up()) {
    if (limited) report.reason = word_for(Reason::precision_limit);
    report.message = join("converged in ", steps, " to ", reached,
                          limited ? ", the limit of the precision" : "");
    return report;
  }
  report.converged = false;
  report.reason = word_for(failure);
  const std::string others = good == k ? "but the search for others that belong did not end"
                             : std::isfinite(report.residual) ? join("the worst at ", reached)
                                                              : "and some were not found at all";
  report.message =
      join(good, " of ", k, " converged after ", steps, ", ", others, ": ",
           advice(failure, could_shift), run.rationale.empty() ? "" : ". " + run.rationale);
  return report;
}

std::vector<Index> converged_among(const std::vector<PairMeasure>& pairs,
                                   std::vector<double>& residuals) {
  std::vector<Index> good;
  for (Index j = 0; j < std::ssize(pairs); ++j) {
    if (!pairs[j].converged()) continue;
    good.push_back(j);
    residuals.push_back(pairs[j].relative);
  }
  return good;
}

Scalar unscaled(Scalar value, double scale, bool single) {
  value /= scale;
  const Dtype dtype = result_type(false, single);
  if (std::max(std::abs(value.real()), std::abs(value.imag())) > largest_finite(dtype)) {
    fail("a value that was found overflows ", name_of(dtype), "; scale A down");
  }
  return value;
}

Dense delivered(ConstView block, const std::vector<Index>& positions, Dtype dtype, Device device) {
  Dense result = Dense::empty(block.rows, std::ssize(positions), dtype, device);
  const bool all = result.cols() == block.cols;
  copy_unchecked(all ? block : columns_at(block, positions), result);
  return result;
}

Eigenpairs verify(const EigenProblem& problem, Candidates found) {
  const Dtype dtype = result_type(!problem.hermitian || is_complex(problem.dtype), problem.single);
  if (found.values.empty()) found.vectors = Block(problem.device, problem.dtype, problem.rows, 0);
  has_converged(problem, found);
  if (problem.single) {
    round_to(dtype, found.vectors);
    take_residuals(found.pairs, measure(problem, found.values, found.vectors));
  }

  Eigenpairs result;
  result.report = report_on(problem, found);
  const std::vector<Index> good = converged_among(found.pairs, result.residuals);
  std::vector<Scalar> values;
  values.reserve(good.size());
  for (const Index j : good) {
    values.push_back(unscaled(found.values[j], problem.value_scale(), problem.single));
  }
  result.values = Vector::empty(std::ssize(good), result_type(!problem.hermitian, problem.single),
                                problem.home);
  copy_unchecked(values, result.values);
  const double metric_scale = problem.buckling ? problem.a.scale()
                              : problem.m      ? problem.m->scale()
                                               : 1;
  if (problem.hermitian && metric_scale != 1) scal(std::sqrt(metric_scale), found.vectors);
  result.vectors = delivered(found.vectors, good, dtype, problem.home);
  return result;
}

}  // namespace detail

EigenConvergenceError::EigenConvergenceError(Eigenpairs converged)
    : ConvergenceError(converged.report, converged.vectors),
      result_(std::make_shared<const Eigenpairs>(std::move(converged))) {}

}  // namespace sparsa
