#include "eigen/lobpcg/plain_lobpcg.hpp"

#include <sparsa/blas.hpp>

#include "core/message.hpp"
#include "eigen/lobpcg/lobpcg.hpp"

namespace sparsa::detail {

LobpcgTrace plain_lobpcg(const MatrixOrOperator& a, const EigenOptions& options,
                         const std::optional<Dense>& constraints, double atol) {
  const EigenProblem problem(a, options, true);
  const Dense none(problem.rows, 0);
  const Dense& y = constraints ? *constraints : none;
  check_convertible(y.dtype(), problem.dtype, "Y");
  if (y.rows() != problem.rows || y.cols() > problem.rows - problem.k) {
    fail("Y must have ", problem.rows, " rows and at most ", problem.rows - problem.k,
         " columns, but is ", shape_text(y));
  }
  Lobpcg::Precondition precondition;
  if (const auto* given = std::get_if<LinearOperator>(&options.preconditioner)) {
    precondition = [given](ConstView r, View z) { apply_converted(*given, r, z); };
  }
  Lobpcg method(problem, packed_copy(options.x0.value(), problem.device, problem.dtype), y);

  const double length = problem.m ? std::sqrt(problem.m->scale()) : 1;
  LobpcgTrace trace;
  for (Index steps = 0;; ++steps) {
    std::vector<double>& values = trace.values.emplace_back();
    std::vector<double>& residuals = trace.residuals.emplace_back();
    std::vector<Index> active;
    for (const PairMeasure& pair : method.measure(0, problem.k)) {
      const Index j = std::ssize(values);
      values.push_back(method.values()[j] / problem.value_scale());
      residuals.push_back(pair.norm * length / problem.a.scale());
      if (residuals.back() > atol) active.push_back(j);
    }
    if (active.empty() || steps >= options.maxiter.value()) break;
    if (!method.step(precondition, active, 0)) break;
  }
  trace.vectors = Dense(method.vectors());
  if (length != 1) scal(length, trace.vectors);
  return trace;
}

}  // namespace sparsa::detail
