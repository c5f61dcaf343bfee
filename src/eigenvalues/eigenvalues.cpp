// The public eigsh and eigs: each method in turn, until one's pairs pass the test.
#include "eigenvalues/methods.hpp"
#include "eigenvalues/verify.hpp"

namespace sparsa {

using namespace detail;

namespace {

Eigenpairs find_pairs(const MatrixOrOperator& a, const EigenOptions& options, bool hermitian,
                      Which usual) {
  Watch watch(options.callback, options.time_limit);
  const EigenProblem problem(a, options, hermitian, usual);
  const std::vector<EigenMethod> methods = methods_for(problem);
  const double setup_seconds = watch.seconds();

  std::optional<Eigenpairs> best;
  std::vector<Attempt> attempts;
  Index spent = 0;
  for (std::size_t i = 0; i < methods.size(); ++i) {
    const double start = watch.seconds();
    Allowance allowance{watch, options.maxiter, i + 1 < methods.size()};
    if (allowance.iterations) *allowance.iterations -= spent;
    Candidates found = methods[i](problem, allowance);
    const Index iterations = found.report.iterations;
    found.report.iterations = spent += iterations;
    Eigenpairs pairs = verify(problem, std::move(found));
    const Report& report = pairs.report;
    attempts.push_back({report.method, report.preconditioner, iterations, report.residual,
                        report.reason, watch.seconds() - start});
    if (!best || (report.reason != "refused" && pairs.values.size() >= best->values.size())) {
      best = std::move(pairs);
    }
    const bool exhausted = options.maxiter && spent >= *options.maxiter;
    if (best->report.converged || exhausted || watch.reason_to_end() != nullptr) break;
  }

  Report& report = best->report;
  report.attempts = std::move(attempts);
  report.device = problem.device.name();
  report.setup_seconds = setup_seconds;
  report.solve_seconds = watch.seconds() - setup_seconds;
  if (!report.converged) throw EigenConvergenceError(std::move(*best));
  return std::move(*best);
}

}  // namespace

Eigenpairs eigsh(const MatrixOrOperator& a, const EigenOptions& options) {
  return find_pairs(a, options, true, Which::smallest);
}

Eigenpairs eigs(const MatrixOrOperator& a, const EigenOptions& options) {
  return find_pairs(a, options, false, Which::magnitude);
}

}  // namespace sparsa
