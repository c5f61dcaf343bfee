#include "eigenvalues/verify.hpp"

#include <algorithm>
#include <iomanip>
#include <sparsa/blas.hpp>

#include "device/message.hpp"
#include "kernels/eigenpairs.hpp"
#include "matrix/operator.hpp"

namespace sparsa {
namespace detail {
namespace {

std::string advice(const std::string& reason) {
  if (reason == "maxiter") return "maxiter was reached; raise it, loosen rtol, or give a sigma";
  if (reason == "time_limit") return "time_limit was reached; raise it or loosen rtol";
  if (reason == "cancelled") return "the search was cancelled";
  if (reason == "breakdown") return "a product or a solve failed, or was not finite";
  return "the residuals stopped falling; loosen rtol, or give a sigma near the values wanted";
}

Dtype result_type(bool complex, bool single) {
  if (complex) return single ? Dtype::complex64 : Dtype::complex128;
  return single ? Dtype::float32 : Dtype::float64;
}

}  // namespace

double rounding_share(const EigenProblem& problem) {
  return problem.a.coarse() || (problem.m && problem.m->coarse()) ? 2e-6 : 1e-13;
}

PairMeasure judge(const EigenProblem& problem, double norm, double reference, double size) {
  return {norm, std::max(problem.rtol * reference, rounding_share(problem) * size),
          norm == 0 ? 0 : norm / std::max(reference, 1e-5 * size)};
}

std::vector<PairMeasure> measure(const EigenProblem& problem, const std::vector<Scalar>& values,
                                 ConstView x, ConstView ax, ConstView mx) {
  const Index count = std::ssize(values);
  if (count == 0) return {};
  using Sums = kernels::MeasurePairs<double>;
  const Block lambdas = packed_copy(values, x.device, Dtype::complex128);
  const Buffer totals = Buffer::of<Sums::Totals>(x.device, count);
  with_wide(x.dtype, [&]<class T>(T) {
    for (Index first = 0; first < count; first += kernels::max_columns) {
      const auto columns = static_cast<int>(std::min<Index>(kernels::max_columns, count - first));
      sweep_into(x.device, {x.rows, columns},
                 kernels::MeasurePairs<T>{
                     lambdas.as<kernels::Complex<double>>() + first, elements<T>(x) + first,
                     elements<T>(ax) + first, elements<T>(mx) + first, x.row_stride,
                     problem.a.weights(), problem.a.scale(), problem.a.typical_row()},
                 totals.as<double>() + first * Sums::Totals::count);
    }
  });

  // No method is more exact than rounding in the largest of the values that it finds together.
  const double largest =
      std::abs(std::ranges::max(values, {}, [](Scalar v) { return std::abs(v); }));
  const auto sums = fetch(totals.as<Sums::Totals>(), x.device, count);
  std::vector<PairMeasure> pairs;
  for (Index j = 0; j < count; ++j) {
    const auto norm = [&](int which) { return std::sqrt(sums[j].value[which]); };
    const double mass = norm(Sums::mass);
    const double size = std::max(norm(Sums::sized), largest * mass);
    const bool sound = mass > 0 && std::isfinite(norm(Sums::residual) + size + std::abs(values[j]));
    pairs.push_back(sound ? judge(problem, norm(Sums::residual), std::abs(values[j]) * mass, size)
                          : PairMeasure{HUGE_VAL, 0, HUGE_VAL});
  }
  return pairs;
}

std::vector<PairMeasure> measure(const EigenProblem& problem, const std::vector<Scalar>& values,
                                 ConstView x) {
  if (values.empty()) return {};
  const Block mx = problem.m ? problem.m->times(x) : Block();
  return measure(problem, values, x, problem.a.times(x), problem.m ? mx : x);
}

void summarize(Report& report, const EigenProblem& problem, const std::vector<PairMeasure>& pairs) {
  report.tolerance = problem.rtol;
  const bool gave_up = !report.reason.empty();
  const std::string failure = gave_up ? report.reason : "stagnation";
  report.columns.assign(problem.k, {false, failure, report.iterations, HUGE_VAL});
  for (std::size_t j = 0; j < pairs.size(); ++j) {
    Outcome& column = report.columns[j];
    column.residual = pairs[j].relative;
    column.converged = pairs[j].converged();
    if (!column.converged) continue;
    column.reason = column.residual <= problem.rtol ? "tolerance" : "precision_limit";
  }
  const Index good = std::ranges::count(report.columns, true, &Outcome::converged);
  static_cast<Outcome&>(report) = std::ranges::max(report.columns, {}, [](const Outcome& column) {
    return std::pair(!column.converged, column.residual);
  });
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
  report.message = join(good, " of ", problem.k, " converged after ", steps, ", ",
                        good < problem.k ? join("the worst at ", reached)
                                         : "but the search for others that belong did not end",
                        ": ", advice(failure));
}

Eigenpairs verify(const EigenProblem& problem, Candidates found) {
  const Dtype dtype = result_type(!problem.hermitian || is_complex(problem.dtype), problem.single);
  std::vector<PairMeasure> pairs = measure(problem, found.values, found.vectors);
  if (problem.single && !pairs.empty()) {
    // Convergence is judged before rounding, whose own residual would hide a poor small value.
    const Block rounded = packed_copy(found.vectors, problem.device, dtype);
    copy_unchecked(rounded, found.vectors);
    const auto after = measure(problem, found.values, found.vectors);
    for (std::size_t j = 0; j < pairs.size(); ++j) pairs[j].relative = after[j].relative;
  }

  Eigenpairs result;
  result.report = std::move(found.report);
  summarize(result.report, problem, pairs);
  std::vector<Index> good;
  std::vector<Scalar> values;
  for (Index j = 0; j < std::ssize(pairs); ++j) {
    if (!pairs[j].converged()) continue;
    good.push_back(j);
    values.push_back(found.values[j] / problem.value_scale());
    result.residuals.push_back(pairs[j].relative);
  }
  const Index count = std::ssize(good);
  result.values =
      Vector::empty(count, result_type(!problem.hermitian, problem.single), problem.home);
  result.vectors = Dense::empty(problem.rows, count, dtype, problem.home);
  if (count == 0) return result;
  if (good.size() < pairs.size()) found.vectors = columns_at(found.vectors, good);
  if (problem.hermitian && problem.m && problem.m->scale() != 1) {
    scal(std::sqrt(problem.m->scale()), found.vectors);
  }
  copy_unchecked(values, result.values);
  copy_unchecked(found.vectors, result.vectors);
  return result;
}

}  // namespace detail

EigenConvergenceError::EigenConvergenceError(Eigenpairs converged)
    : ConvergenceError(converged.report, converged.vectors),
      pairs_(std::make_shared<const Eigenpairs>(std::move(converged))) {}

}  // namespace sparsa
