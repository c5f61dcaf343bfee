#include "solve/report.hpp"

#include <algorithm>
#include <iomanip>

#include "core/message.hpp"
#include "device/dispatch.hpp"

namespace sparsa {
namespace detail {
namespace {

std::string figure(double value) { return join(std::setprecision(2), value); }

/// What may help when a method has failed.
std::string way_out(const Choice& last, const Circumstances& given) {
  const ResolvedOptions& resolved = given.resolved;
  if (last.is_direct()) {
    return join("the matrix is too near to singular for ", name_of(given.dtype),
                ", or the answer is out of its range");
  }
  if (resolved.product) {
    return join("check that the operator is linear, finite and not singular, and give ",
                resolved.preconditioner && !resolved.states(none_type) ? "a better" : "a",
                " preconditioner");
  }
  if (!resolved.all_automatic()) {
    return "the matrix may be singular or need another choice, which method and preconditioner "
           "\"auto\" would find";
  }
  return join("the direct solver was not used", given.refusal.empty() ? "" : ", as ", given.refusal,
              "; give near_nullspace, coordinates or a preconditioner of your own, or loosen rtol");
}

std::string diagnose(const ColumnResult& result, const Choice& last, const Circumstances& given) {
  const Reason reason = result.cause;
  if (reason == Reason::precision_limit) {
    return join(name_of(given.dtype), " cannot reach this tolerance on this system; loosen rtol",
                is_single(given.dtype) ? join(" or use ", name_of(widened(given.dtype))) : "");
  }
  if (reason == Reason::maxiter) return "maxiter was reached; raise it or loosen rtol";
  if (reason == Reason::time_limit) {
    return "time_limit was reached; raise it, loosen rtol, or go on with x as the guess";
  }
  if (reason == Reason::cancelled) return "the solve was cancelled";
  if (reason == Reason::inconsistent && result.stranded_row >= 0) {
    return join("the system is inconsistent: row ", result.stranded_row,
                " (from 0) of the matrix is all zeros, and b is not zero there",
                result.reached_target ? "; x is the least-squares answer" : "");
  }
  if (reason == Reason::inconsistent && result.inconsistency > result.tolerance) {
    return join("the system is inconsistent, since a fraction ", figure(result.inconsistency),
                " of b lies in the null space; remove that part (for a constant, b's mean on each "
                "singular part)",
                result.reached_target ? ", or take x, the least-squares answer" : "");
  }
  if (reason == Reason::inconsistent) {
    return join("the system is inconsistent: the matrix is singular to the precision of ",
                name_of(given.dtype),
                ", and b is not in its range; look for a missing boundary condition or a repeated "
                "equation",
                is_single(given.dtype) ? join(", or use ", name_of(widened(given.dtype))) : "");
  }
  if (reason == Reason::indefinite) {
    return last.method->needs == MatrixKind::definite
               ? "the matrix is indefinite or singular, and cg needs it positive or negative "
                 "definite; minres and gmres do not"
               : "the preconditioner is indefinite, and minres needs it definite; gmres does not";
  }
  const std::string event = reason == Reason::diverged ? "the residual grew without bound"
                            : reason == Reason::breakdown
                                ? join(last.method->name, " broke down, and again after a restart")
                                : "the residual stopped falling";
  return join(event, "; ", way_out(last, given));
}

std::string explain(const ColumnResult& result, const Choice& last, const Circumstances& given) {
  const std::string steps =
      join(result.iterations, result.iterations == 1 ? " iteration" : " iterations");
  std::string reached = join("a relative residual of ", figure(result.residual));
  if (result.converged && result.cause != Reason::tolerance)
    reached += join(", the limit of ", name_of(given.dtype), ",");
  if (!std::isnan(result.error) && result.cause != Reason::inconsistent) {
    reached += join(" and an estimated error of ", figure(result.error));
  } else if (!result.converged && result.residual <= result.tolerance) {
    reached += join(", but ", figure(result.weighted_residual), " with rows scaled to unit norm");
  }
  if (reached.ends_with(',')) reached.pop_back();
  if (result.converged) {
    return join("converged in ", steps, " to ", reached,
                result.singular ? "; the matrix is singular, so x is one of many answers" : "");
  }
  return join("not converged after ", steps, ", at ", reached, " (tolerance ",
              figure(result.tolerance), "): ", diagnose(result, last, given));
}

Outcome outcome_of(const ColumnResult& result) {
  return {result.converged, word_for(result.cause), result.iterations, result.residual,
          result.error};
}

}  // namespace

void name_choice(Report& report, const Choice& choice, const ResolvedOptions& resolved) {
  report.method = choice.method->name;
  report.preconditioner = choice.preconditioner_name();
  report.tree = choice.node == resolved.preconditioner ? resolved.tree
                : choice.proposed                      ? *choice.proposed
                                                       : Node(report.preconditioner);
}

void summarize(Report& report, const std::vector<ColumnResult>& results,
               const Circumstances& circumstances) {
  ColumnResult nothing;
  nothing.converged = true;
  nothing.cause = Reason::tolerance;
  const auto worst = std::ranges::max_element(results, {}, [](const ColumnResult& result) {
    return std::pair(!result.converged, result.residual);
  });
  const ColumnResult& shown = results.empty() ? nothing : *worst;

  const Choice* last = &circumstances.choice;
  report.attempts.clear();
  for (const auto& [choice, iterations, residual, reason, seconds] : circumstances.attempts) {
    report.attempts.push_back({std::string(choice.method->name), choice.preconditioner_name(),
                               iterations, residual, word_for(reason), seconds});
    if (reason != Reason::refused) last = &choice;
  }
  name_choice(report, *last, circumstances.resolved);
  static_cast<Outcome&>(report) = outcome_of(shown);
  report.history = shown.history;
  report.tolerance = shown.tolerance;
  report.message = explain(shown, *last, circumstances);
  if (results.size() > 1) {
    const auto failed = std::ranges::count(results, false, &Outcome::converged);
    report.message += join(" (column ", worst - results.begin(), ", the worst of ", results.size(),
                           failed > 0 ? join("; ", failed, " failed") : "", ")");
  }
  report.columns.clear();
  for (const ColumnResult& column : results) {
    report.columns.push_back(outcome_of(column));
    report.iterations = std::max(report.iterations, column.iterations);
    report.error = std::max(report.error, column.error);
  }
}

}  // namespace detail

ConvergenceError::ConvergenceError(Report report, Dense x)
    : Error(report.message),
      report_(std::make_shared<const Report>(std::move(report))),
      x_(std::make_shared<const Dense>(std::move(x))) {}

}  // namespace sparsa
