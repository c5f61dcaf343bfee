#include "eigenvalues/inverse.hpp"

#include <algorithm>
#include <numeric>
#include <sparsa/algebra.hpp>
#include <sparsa/blas.hpp>

#include "device/message.hpp"
#include "direct/refine.hpp"
#include "matrix/sparse_data.hpp"
#include "solve/costs.hpp"

namespace sparsa::detail {
namespace {

Csr identity_like(const Csr& a) {
  std::vector<Index> offsets(a.rows() + 1);
  std::iota(offsets.begin(), offsets.end(), 0);
  const Csr identity(a.rows(), a.rows(), Vector::ones(a.rows(), a.dtype()),
                     std::span(offsets).first(a.rows()), offsets);
  return identity.to(a.device());
}

SolverOptions inner_options(Device device, bool positive, double rtol) {
  return {.method = positive ? "cg" : "auto",
          .device = device.name(),
          .rtol = std::clamp(rtol / 1000, 1e-14, 1e-6),
          .restart = 60,
          .nullspace = "none"};
}

Inverse solving(Solver solver) {
  return [solver = std::make_shared<Solver>(std::move(solver))](ConstView b, View x) {
    try {
      solver->solve_into(b, x);
    } catch (const ConvergenceError& error) {
      // The pairs are verified in the end, so a solve that is nearly good enough may do.
      const Report& report = error.report();
      if (report.reason != "precision_limit" && !(report.residual < 1e-5)) throw;
    }
  };
}

Inverse inverse_of(const EigenProblem& problem, const LinearOperator& a, bool positive) {
  const double rtol = std::max(problem.rtol, problem.coarse() ? 1e-3 : 0);
  return solving(Solver(a, inner_options(problem.device, positive, rtol)));
}

Inverse inverse_of(const Csr& a, bool positive, double rtol) {
  if (positive) {
    const auto centres = to_std_vector<Scalar>(diagonal(a));
    if (!std::ranges::all_of(centres, [](Scalar d) { return d.real() > 0; })) return {};
  }
  // A search takes about a hundred solves. Factors are surer, so a few seconds always go to them.
  const Costs costs(matrix_of(a), 60);
  const Choice usual = positive ? Choice{"cg", "amg"} : Choice{"gmres", "jacobi"};
  const double iterating = 100 * costs.usual_iterations(usual) * costs.iteration(usual);
  if (!factors_within(a, std::max(5.0, iterating))) {
    return solving(Solver(a, inner_options(a.device(), positive, rtol)));
  }
  return factored_inverse(a, positive);
}

}  // namespace

bool factors_within(const Csr& a, double seconds) {
  const Matrix& matrix = matrix_of(a);
  const Costs costs(matrix, 0);
  if (costs.direct_guess() > seconds) return false;
  if (has_vendor_factors(a.device())) return true;
  const FactorEstimate cost = estimate_factors(matrix, {.flops = seconds / costs.direct(0, 1)});
  return cost.fits && costs.direct(static_cast<double>(cost.entries), cost.flops) <= seconds;
}

Inverse factored_inverse(const Csr& a, bool positive) {
  std::shared_ptr<Direct> direct;
  try {
    direct = std::make_shared<Direct>(
        matrix_of(a),
        FactorizationOptions{positive ? FactorKind::cholesky : FactorKind::automatic});
  } catch (const ValueError&) {
    return {};
  }
  if (direct->kind() == FactorKind::cholesky) {
    return [direct](ConstView b, View x) { direct->apply(b, x); };
  }
  return [direct, a](ConstView b, View x) {
    try {
      solve_refined(*direct, matrix_of(a), Op::none, b, x);
    } catch (const ValueError&) {
      // b is ours, so this is no fault in the caller's arguments.
      Report report;
      report.reason = "breakdown";
      report.message = "not accurate, as the factors are unstable";
      throw ConvergenceError(std::move(report), Dense(x));
    }
  };
}

Inverse given_inverse(const EigenProblem& problem, double scale) {
  return [&problem, scale](ConstView b, View x) {
    apply_converted(*problem.options.inverse, b, x);
    if (scale != 1) scal(1 / scale, x);
  };
}

Inverse mass_inverse(const EigenProblem& problem) {
  const EigenOperand& m = *problem.m;
  if (problem.options.inverse && !problem.sigma) return given_inverse(problem, m.scale());
  if (m.matrix() == nullptr) {
    return inverse_of(problem, m.as_operator(problem.hermitian), problem.hermitian);
  }
  Inverse inverse = inverse_of(*m.matrix(), problem.hermitian, problem.rtol / 1000);
  if (inverse) return inverse;
  fail(problem.hermitian ? "M is not positive definite: it has no Cholesky factor"
                         : "M is singular; give a sigma, so that it need not be inverted");
}

Inverse shifted_inverse(const EigenProblem& problem, Scalar shift, double sign, bool positive) {
  const Csr* a = problem.a.matrix();
  if (a != nullptr && (!problem.m || problem.m->matrix() != nullptr)) {
    const Csr m = problem.m ? *problem.m->matrix() : identity_like(*a);
    return inverse_of(add(sign, *a, -sign * shift, m), positive, problem.rtol);
  }
  const auto shifted = [&problem, shift, sign](ConstView x, View y) {
    problem.a.apply(x, y);
    axpy(-shift, problem.mass_times(x), y);
    if (sign < 0) scal(sign, y);
  };
  return inverse_of(
      problem, {problem.rows, problem.dtype, problem.device, shifted, problem.hermitian}, positive);
}

}  // namespace sparsa::detail
