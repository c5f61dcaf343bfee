#include "solve/report.hpp"

#include <algorithm>
#include <iomanip>

#include "device/dispatch.hpp"
#include "device/message.hpp"

namespace sparsa {
namespace detail {
namespace {

std::string figure(double value) { return join(std::setprecision(2), value); }

std::string explain(const ColumnResult& result, Dtype dtype) {
  const std::string steps =
      join(result.iterations, result.iterations == 1 ? " iteration" : " iterations");
  std::string reached = join("a relative residual of ", figure(result.residual));
  if (result.reason == "tolerance") return join("converged in ", steps, " to ", reached);
  if (result.converged) {
    return join("converged in ", steps, " to ", reached, ", the limit of ", name_of(dtype));
  }

  if (result.residual <= result.tolerance) {
    reached += join(", but ", figure(result.weighted_residual), " with rows scaled to unit norm");
  }
  const std::string state = join("not converged after ", steps, ", at ", reached, " (tolerance ",
                                 figure(result.tolerance), "): ");
  if (result.reason == "precision_limit") {
    return join(state, name_of(dtype), " cannot reach this tolerance on this system; loosen rtol",
                is_single(dtype) ? join(" or use ", name_of(widened(dtype))) : "");
  }
  if (result.reason == "maxiter") return state + "maxiter was reached; raise it or loosen rtol";
  if (result.reason == "indefinite") {
    return state +
           "the matrix is indefinite or singular, and cg needs it positive or negative definite";
  }
  if (result.reason == "diverged") {
    return join(state, "the iteration diverged; the matrix may be singular, or the answer out of ",
                name_of(dtype), "'s range");
  }
  if (result.reason == "breakdown") {
    return state +
           "bicgstab broke down, and again after a restart; the matrix may be singular, or need "
           "another preconditioner";
  }
  if (result.reason == "inconsistent") {
    return join(state, "the system is inconsistent, since a fraction ",
                figure(result.inconsistency),
                " of b lies in the null space; remove that part (for a constant, b's mean on each "
                "singular part)",
                result.reached_target ? ", or take x, the least-squares answer" : "");
  }
  if (result.reason == "cancelled") return state + "the solve was cancelled";
  return state + "the residual stopped falling; the matrix may be singular or badly scaled";
}

}  // namespace

void summarize(Report& report, const std::vector<ColumnResult>& results, Dtype dtype) {
  ColumnResult nothing;
  nothing.converged = true;
  nothing.reason = "tolerance";
  const auto worst = std::ranges::max_element(results, {}, [](const ColumnResult& result) {
    return std::pair(!result.converged, result.residual);
  });
  const ColumnResult& shown = results.empty() ? nothing : *worst;

  static_cast<Outcome&>(report) = shown;
  report.history = shown.history;
  report.message = explain(shown, dtype);
  if (results.size() > 1) {
    const auto failed = std::ranges::count(results, false, &Outcome::converged);
    report.message += join(" (column ", worst - results.begin(), ", the worst of ", results.size(),
                           failed > 0 ? join("; ", failed, " failed") : "", ")");
  }
  report.columns.assign(results.begin(), results.end());
  for (const Outcome& column : results) {
    report.iterations = std::max(report.iterations, column.iterations);
  }
}

}  // namespace detail

ConvergenceError::ConvergenceError(Report report, Dense x)
    : Error(report.message),
      report_(std::make_shared<const Report>(std::move(report))),
      x_(std::make_shared<const Dense>(std::move(x))) {}

}  // namespace sparsa
