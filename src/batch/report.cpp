#include "batch/report.hpp"

#include <algorithm>
#include <array>
#include <iomanip>

#include "core/message.hpp"

namespace sparsa {
namespace detail {
namespace {

using kernels::MemberReason;

/// In the order of the enumerations.
constexpr std::array<std::string_view, static_cast<int>(MemberReason::open)> reasons = {
    "tolerance", "precision_limit", "maxiter",  "indefinite", "breakdown",
    "diverged",  "stagnation",      "singular", "not_finite"};
constexpr std::array<std::string_view, 5> methods = {"none", "cg", "bicgstab", "direct", "solver"};

std::string diagnose(const BatchOutcome& member, Dtype dtype) {
  if (member.reason == "not_finite") return "its values, b or x0 hold a number that is not finite";
  const std::string reached =
      join("at a relative residual of ", std::setprecision(2), member.residual, ", ");
  if (member.reason == "singular") {
    return join(reached, "its matrix is singular to the precision of ", name_of(dtype));
  }
  if (member.reason == "maxiter") return reached + "maxiter was reached; raise it or loosen rtol";
  if (member.reason == "precision_limit") {
    return join(reached, name_of(dtype), " cannot reach this tolerance; loosen rtol");
  }
  if (member.method == "cg" || member.method == "bicgstab") {
    return join(reached, member.method, " does not suit it; method \"auto\" would factor it");
  }
  return join(reached,
              "its matrix does not suit the method or is too near to singular, or the "
              "answer is out of the range of ",
              name_of(dtype));
}

const BatchOutcome& first_failure(const BatchReport& report) {
  return *std::ranges::find(report.members, false, &BatchOutcome::converged);
}

std::string explain(const BatchReport& report, Dtype dtype) {
  const std::size_t count = report.members.size();
  const char* systems = count == 1 ? " system" : " systems";
  if (report.converged) {
    double worst = 0;
    for (const BatchOutcome& member : report.members) worst = std::max(worst, member.residual);
    return join(count, systems, " converged, to a relative residual of at most ",
                std::setprecision(2), worst);
  }
  std::string tally;
  Index failed = 0;
  for (const std::string_view reason : reasons) {
    const auto those = std::ranges::count_if(report.members, [&](const BatchOutcome& member) {
      return !member.converged && member.reason == reason;
    });
    if (those > 0) tally += join(failed > 0 ? ", " : "", those, " ", reason);
    failed += those;
  }
  const BatchOutcome& first = first_failure(report);
  return join(failed, " of ", count, systems, " did not converge (", tally,
              "). The first is number ", &first - report.members.data(),
              " (from 0): ", diagnose(first, dtype));
}

Report report_of_failure(const BatchReport& batch) {
  Report report;
  report.message = batch.message;
  report.device = batch.device;
  report.solve_seconds = batch.solve_seconds;
  if (std::ranges::all_of(batch.members, &BatchOutcome::converged)) return report;
  const BatchOutcome& first = first_failure(batch);
  report.reason = first.reason;
  report.method = first.method;
  report.iterations = first.iterations;
  report.residual = first.residual;
  report.error = first.error;
  return report;
}

}  // namespace

BatchReport batch_report(const std::vector<kernels::MemberStatus>& statuses, Dtype dtype) {
  BatchReport report;
  report.members.reserve(statuses.size());
  for (const kernels::MemberStatus& status : statuses) {
    report.members.push_back({status.converged, reasons.at(static_cast<int>(status.reason)),
                              methods.at(static_cast<int>(status.method)), status.iterations,
                              status.residual, status.error});
    report.converged = report.converged && status.converged;
  }
  report.message = explain(report, dtype);
  return report;
}

MemberReason reason_named(std::string_view name) {
  const auto* found = std::ranges::find(reasons, name);
  return found == reasons.end() ? MemberReason::stagnation
                                : static_cast<MemberReason>(found - reasons.begin());
}

}  // namespace detail

BatchConvergenceError::BatchConvergenceError(BatchReport report, Dense x)
    : ConvergenceError(detail::report_of_failure(report), std::move(x)),
      batch_report_(std::make_shared<const BatchReport>(std::move(report))) {}

}  // namespace sparsa
