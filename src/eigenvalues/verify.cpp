#include "eigenvalues/verify.hpp"

#include <algorithm>
#include <iomanip>
#include <sparsa/blas.hpp>
#include <tuple>

#include "device/dispatch.hpp"
#include "device/message.hpp"
#include "kernels/eigenpairs.hpp"
#include "matrix/operator.hpp"

namespace sparsa {
namespace detail {
namespace {

std::string advice(const std::string& reason, bool could_shift) {
  const char* shift = could_shift ? ", or give a sigma near the values wanted" : "";
  if (reason == "maxiter") return join("maxiter was reached; raise it or loosen rtol", shift);
  if (reason == "time_limit") return "time_limit was reached; raise it or loosen rtol";
  if (reason == "cancelled") return "the search was cancelled";
  if (reason == "breakdown") return "a product or a solve failed, or was not finite";
  if (reason == "refused") return "no shift was found outside the wanted end of the spectrum";
  return join("the residuals stopped falling; loosen rtol", shift);
}

Dtype result_type(bool complex, bool single) {
  if (complex) return single ? Dtype::complex64 : Dtype::complex128;
  return single ? Dtype::float32 : Dtype::float64;
}

using Sums = kernels::MeasurePairs<double>;

/// `a` gives the sizes of the rows, and may be null.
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
                                      nullptr,
                                      0,
                                      0};
      if (a != nullptr) {
        kernel.weights = a->weights();
        kernel.scale = a->scale();
        kernel.typical = a->typical_row();
      }
      sweep_into(x.device, {x.rows, columns}, kernel,
                 totals.as<double>() + first * Sums::Totals::count);
    }
  });
  return fetch(totals.as<Sums::Totals>(), x.device, count);
}

}  // namespace

PairMeasure judge(double rtol, double rounding, double norm, double reference, double size) {
  if (!std::isfinite(norm + reference + size)) return {HUGE_VAL, 0, HUGE_VAL};
  return {norm, std::max(rtol * reference, rounding * size),
          norm == 0 ? 0 : norm / std::max(reference, 1e-5 * size), norm > rtol * reference};
}

std::vector<double> residual_norms(const std::vector<Scalar>& values, ConstView y, ConstView x) {
  std::vector<double> norms;
  for (const Sums::Totals& sums : sums_of(values, x, y, x, nullptr)) {
    norms.push_back(std::sqrt(sums.value[Sums::residual]));
  }
  return norms;
}

std::vector<PairMeasure> measure(const EigenProblem& problem, const std::vector<Scalar>& values,
                                 ConstView x, ConstView ax, ConstView mx) {
  const Index count = std::ssize(values);
  if (count == 0) return {};
  // No method is more exact than rounding in the largest of the values that it finds together.
  const double largest =
      std::abs(std::ranges::max(values, {}, [](Scalar v) { return std::abs(v); }));
  // That makes a small value a zero among large ones, but is no excuse where the small are wanted.
  const bool wants_large = !problem.sigma && problem.which != Which::smallest;
  const auto sums = sums_of(values, x, ax, mx, &problem.a);
  std::vector<PairMeasure> pairs;
  for (Index j = 0; j < count; ++j) {
    const auto norm = [&](int which) { return std::sqrt(sums[j].value[which]); };
    const double mass = norm(Sums::mass);
    const double own = norm(Sums::sized);
    const double most = wants_large ? HUGE_VAL : problem.a.excusable(own);
    const double size = std::max({own, std::abs(values[j]) * mass, std::min(largest * mass, most)});
    pairs.push_back(judge(problem.rtol, rounding_share(problem),
                          mass > 0 ? norm(Sums::residual) : HUGE_VAL, std::abs(values[j]) * mass,
                          size));
  }
  return pairs;
}

std::vector<PairMeasure> measure(const EigenProblem& problem, const std::vector<Scalar>& values,
                                 ConstView x) {
  if (values.empty()) return {};
  const Block mx = problem.m ? problem.m->times(x) : Block();
  return measure(problem, values, x, problem.a.times(x), problem.m ? mx : x);
}

void round_to(Dtype dtype, View block) {
  copy_unchecked(packed_copy(block, block.device, dtype), block);
}

void take_residuals(std::vector<PairMeasure>& pairs, const std::vector<PairMeasure>& rounded) {
  for (std::size_t j = 0; j < pairs.size(); ++j) pairs[j].relative = rounded[j].relative;
}

void summarize(Report& report, Index k, double rtol, const std::vector<PairMeasure>& pairs,
               bool could_shift) {
  report.tolerance = rtol;
  const bool gave_up = !report.reason.empty();
  const std::string failure = gave_up ? report.reason : "stagnation";
  report.columns.assign(k, {false, failure, report.iterations, HUGE_VAL});
  for (std::size_t j = 0; j < pairs.size(); ++j) {
    Outcome& column = report.columns[j];
    column.residual = pairs[j].relative;
    column.converged = pairs[j].converged();
    if (!column.converged) continue;
    column.reason = pairs[j].over_rtol || column.residual > rtol ? "precision_limit" : "tolerance";
  }
  const Index good = std::ranges::count(report.columns, true, &Outcome::converged);
  static_cast<Outcome&>(report) = std::ranges::max(report.columns, {}, [](const Outcome& column) {
    return std::tuple(!column.converged, column.reason != "tolerance", column.residual);
  });
  report.residual = std::ranges::max(report.columns, {}, &Outcome::residual).residual;
  const std::string steps =
      join(report.iterations, report.iterations == 1 ? " iteration" : " iterations");
  const std::string reached =
      join("a relative residual of ", std::setprecision(2), report.residual);
  if (report.converged && !gave_up) {
    report.message = join("converged in ", steps, " to ", reached,
                          report.reason == "tolerance" ? "" : ", the limit of the precision");
    return;
  }
  report.converged = false;
  report.reason = failure;
  const std::string others = good == k ? "but the search for others that belong did not end"
                             : std::isfinite(report.residual) ? join("the worst at ", reached)
                                                              : "and some were not found at all";
  report.message = join(
      good, " of ", k, " converged after ", steps, ", ", others, ": ", advice(failure, could_shift),
      report.rationale.empty() || failure != "breakdown" ? "" : ". " + report.rationale);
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
  std::vector<PairMeasure> pairs = measure(problem, found.values, found.vectors);
  if (problem.single) {
    round_to(dtype, found.vectors);
    take_residuals(pairs, measure(problem, found.values, found.vectors));
  }

  Eigenpairs result;
  result.report = std::move(found.report);
  summarize(result.report, problem.k, problem.rtol, pairs, !problem.sigma);
  const std::vector<Index> good = converged_among(pairs, result.residuals);
  std::vector<Scalar> values;
  values.reserve(good.size());
  for (const Index j : good) {
    values.push_back(unscaled(found.values[j], problem.value_scale(), problem.single));
  }
  result.values = Vector::empty(std::ssize(good), result_type(!problem.hermitian, problem.single),
                                problem.home);
  copy_unchecked(values, result.values);
  if (problem.hermitian && problem.m && problem.m->scale() != 1) {
    scal(std::sqrt(problem.m->scale()), found.vectors);
  }
  result.vectors = delivered(found.vectors, good, dtype, problem.home);
  return result;
}

}  // namespace detail

EigenConvergenceError::EigenConvergenceError(Eigenpairs converged)
    : ConvergenceError(converged.report, converged.vectors),
      result_(std::make_shared<const Eigenpairs>(std::move(converged))) {}

}  // namespace sparsa
