#include "batch/report.hpp"

#include <algorithm>
#include <array>
#include <iomanip>

#include "core/message.hpp"

namespace sparsa {
namespace detail {
namespace {

using kernels::MemberMethod;
using kernels::MemberReason;
using kernels::MemberStatus;

/// In the order of the enumerations.
constexpr std::array<std::string_view, static_cast<int>(MemberReason::open)> reasons = {
    "tolerance", "precision_limit", "maxiter",  "indefinite", "breakdown",
    "diverged",  "stagnation",      "singular", "not_finite"};
constexpr std::array<std::string_view, 5> methods = {"none", "cg", "bicgstab", "direct", "solver"};

std::string diagnose(const MemberStatus& member, Dtype dtype) {
  if (member.reason == MemberReason::not_finite)
    return "its values, b or x0 hold a number that is not finite";
  const std::string reached =
      join("at a relative residual of ", std::setprecision(2), member.residual, ", ");
  if (member.reason == MemberReason::singular) {
    return join(reached, "its matrix is singular to the precision of ", name_of(dtype));
  }
  if (member.reason == MemberReason::maxiter)
    return reached + "maxiter was reached; raise it or loosen rtol";
  if (member.reason == MemberReason::precision_limit) {
    return join(reached, name_of(dtype), " cannot reach this tolerance; loosen rtol");
  }
  if (member.method == MemberMethod::cg || member.method == MemberMethod::bicgstab) {
    return join(reached, methods.at(static_cast<int>(member.method)),
                " does not suit it; method \"auto\" would factor it");
  }
  return join(reached,
              "its matrix does not suit the method or is too near to singular, or the "
              "answer is out of the range of ",
              name_of(dtype));
}

std::string explain(const std::vector<MemberStatus>& members, Dtype dtype) {
  const std::size_t count = members.size();
  const char* systems = count == 1 ? " system" : " systems";
  const auto first = std::ranges::find(members, false, &MemberStatus::converged);
  if (first == members.end()) {
    double worst = 0;
    for (const MemberStatus& member : members) worst = std::max(worst, member.residual);
    return join(count, systems, " converged, to a relative residual of at most ",
                std::setprecision(2), worst);
  }
  std::string tally;
  Index failed = 0;
  for (std::size_t i = 0; i < reasons.size(); ++i) {
    const auto those = std::ranges::count_if(members, [&](const MemberStatus& member) {
      return !member.converged && member.reason == static_cast<MemberReason>(i);
    });
    if (those > 0) tally += join(failed > 0 ? ", " : "", those, " ", reasons.at(i));
    failed += those;
  }
  return join(failed, " of ", count, systems, " did not converge (", tally,
              "). The first is number ", first - members.begin(),
              " (from 0): ", diagnose(*first, dtype));
}

Report report_of_failure(const BatchReport& batch) {
  Report report;
  report.message = batch.message;
  report.device = batch.device;
  report.solve_seconds = batch.solve_seconds;
  const auto first = std::ranges::find(batch.members, false, &BatchOutcome::converged);
  if (first == batch.members.end()) return report;
  report.reason = first->reason;
  report.method = first->method;
  report.iterations = first->iterations;
  report.residual = first->residual;
  report.error = first->error;
  return report;
}

}  // namespace

BatchReport batch_report(const std::vector<MemberStatus>& statuses, Dtype dtype) {
  BatchReport report;
  report.members.reserve(statuses.size());
  for (const MemberStatus& status : statuses) {
    report.members.push_back({status.converged, reasons.at(static_cast<int>(status.reason)),
                              methods.at(static_cast<int>(status.method)), status.iterations,
                              status.residual, status.error});
    report.converged = report.converged && status.converged;
  }
  report.message = explain(statuses, dtype);
  return report;
}

}  // namespace detail

BatchConvergenceError::BatchConvergenceError(BatchReport report, Dense x)
    : ConvergenceError(detail::report_of_failure(report), std::move(x)),
      batch_report_(std::make_shared<const BatchReport>(std::move(report))) {}

}  // namespace sparsa
