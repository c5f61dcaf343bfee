// The public lstsq: blocks of columns, the clock and the report.
#include <iomanip>

#include "core/message.hpp"
#include "core/stopwatch.hpp"
#include "device/dispatch.hpp"
#include "lstsq/arguments.hpp"
#include "lstsq/converge.hpp"
#include "operator/matrix_or_operator.hpp"

namespace sparsa {

using namespace detail;

namespace {

std::string advice(const LstsqOutcome& worst, Dtype dtype, bool could_scale) {
  const char* scaling =
      could_scale ? ", or take scaling \"columns\" if x need not be the least of many" : "";
  if (worst.reason == Reason::maxiter) {
    return join("maxiter was reached; raise it, loosen rtol, add damping", scaling);
  }
  if (worst.reason == Reason::diverged) {
    return join("x is out of the range of ", name_of(dtype), ", or a product was not finite");
  }
  if (worst.unproven) {
    return join(
        "the iteration cannot show that x is right, and factors are too costly or too rough; ",
        "weigh the rows more evenly, add damping", scaling);
  }
  return join(name_of(dtype), " cannot reach this tolerance on this problem; loosen rtol",
              is_single(dtype) ? join(", use ", name_of(widened(dtype))) : "", scaling);
}

void summarize(LstsqReport& report, const std::vector<LstsqOutcome>& outcomes, Dtype dtype,
               bool could_scale) {
  const auto worst = std::ranges::max_element(outcomes, {}, [](const LstsqOutcome& each) {
    return std::pair(!each.converged, std::min(each.residual, each.normal_residual));
  });
  static_cast<Outcome&>(report) = {.converged = true, .reason = word_for(Reason::tolerance)};
  if (worst != outcomes.end()) {
    static_cast<Outcome&>(report) = worst->in_words();
    report.normal_residual = worst->normal_residual;
    report.history = worst->history;
  }
  for (const LstsqOutcome& each : outcomes) {
    report.columns.push_back(each.in_words());
    report.iterations = std::max(report.iterations, each.iterations);
    report.error = std::max(report.error, each.error);
  }

  const std::string steps =
      join(report.iterations, report.iterations == 1 ? " iteration" : " iterations");
  const std::string reached = join(std::setprecision(2), "a relative residual of ", report.residual,
                                   " and a normal residual of ", report.normal_residual);
  if (report.converged) {
    report.message = join("converged in ", steps, " to ", reached);
    if (!outcomes.empty() && worst->reason != Reason::tolerance)
      report.message += join(", the limit of ", name_of(dtype));
  } else {
    report.message = join("not converged after ", steps, ", at ", reached, " (tolerance ",
                          report.tolerance, "): ", advice(*worst, dtype, could_scale));
  }
  if (outcomes.size() > 1) {
    report.message +=
        join(" (column ", worst - outcomes.begin(), ", the worst of ", outcomes.size(), ")");
  }
}

/// With no equations or no unknowns, x is zero and r is b.
void solve_empty(ConstView b, View x, LstsqReport& report) {
  std::vector<LstsqOutcome> outcomes(b.cols);
  for (Index c = 0; c < b.cols; ++c) {
    LstsqOutcome& outcome = outcomes[c];
    for (const Scalar value : to_std_vector<Scalar>(b.columns(c))) {
      if (value != 0.0) outcome.residual = 1;
    }
    outcome.converged = true;
    outcome.reason = Reason::tolerance;
    outcome.history.push_back(outcome.residual);
  }
  fill(x, 0);
  summarize(report, outcomes, x.dtype, false);
}

LstsqReport solve(const MatrixOrOperator& given, ConstView b, View x, const LstsqOptions& options,
                  std::optional<ConstView> x0) {
  const Stopwatch setup;
  const ReadLstsqOptions stated = checked_options(options);
  const MatrixOrOperator a = checked_problem(given, b, x, x0, options.device);
  LstsqReport report;
  report.method = options.method;
  report.preconditioner = "none";
  report.device = device_in(a).name();
  if (b.size() == 0 || x.size() == 0) {
    solve_empty(b, x, report);
    return report;
  }

  LstsqFallbackPolicy policy(a, x.dtype, stated);
  if (policy.choice.scaled) report.preconditioner = "columns";
  report.rationale = policy.choice.rationale;
  report.tolerance = policy.asked.rtol;
  report.setup_seconds = setup.seconds(device_in(a));

  const Stopwatch solving;
  const StagedInput rhs(b, !overlaps(b, x));
  const StagedInput guess(x0.value_or(b), !x0 || !overlaps(*x0, x));
  std::vector<LstsqOutcome> outcomes;
  for (Index first = 0; first < b.cols; first += kernels::max_columns) {
    const Index count = std::min<Index>(kernels::max_columns, b.cols - first);
    const auto start = x0 ? std::optional(guess.view().columns(first, count)) : std::nullopt;
    const auto more =
        converge(policy, rhs.view().columns(first, count), start, x.columns(first, count));
    outcomes.insert(outcomes.end(), more.begin(), more.end());
  }
  if (policy.promoted()) report.rationale += " The iteration went on in double precision.";
  if (policy.factored && policy.fallback.whole()) {
    report.method = "direct";
    report.rationale += " The iteration was slow or left x in doubt, so the matrix was factored.";
  } else if (policy.factored) {
    report.rationale += " The heavy rows were eliminated.";
  }
  summarize(report, outcomes, x.dtype, !policy.choice.scaled && policy.problem.spread() > 2);
  report.solve_seconds = solving.seconds(device_in(a));
  return report;
}

}  // namespace

void lstsq_into(const MatrixOrOperator& a, ConstView b, View x, const LstsqOptions& options,
                std::optional<ConstView> x0, LstsqReport* report) {
  const LstsqReport made = solve(a, b, x, options, x0);
  if (report != nullptr) *report = made;
  if (!made.converged) throw ConvergenceError(Report(made), Dense(x));
}

Vector lstsq(const MatrixOrOperator& a, const Vector& b, const LstsqOptions& options,
             LstsqReport* report) {
  Vector x = Vector::empty(shape_in(a).second, promoted(a, b.dtype()), b.device());
  lstsq_into(a, b, x, options, std::nullopt, report);
  return x;
}

Dense lstsq(const MatrixOrOperator& a, const Dense& b, const LstsqOptions& options,
            LstsqReport* report) {
  Dense x =
      Dense::empty(shape_in(a).second, b.cols(), promoted(a, b.dtype()), b.device(), b.layout());
  lstsq_into(a, b, x, options, std::nullopt, report);
  return x;
}

}  // namespace sparsa
