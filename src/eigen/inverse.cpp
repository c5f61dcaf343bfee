#include "eigen/inverse.hpp"

#include <algorithm>
#include <sparsa/algebra.hpp>
#include <sparsa/blas.hpp>

#include "core/message.hpp"
#include "direct/refine.hpp"
#include "eigen/verify.hpp"
#include "solve/select/costs.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa::detail {
namespace {

constexpr Index inner_restart = 60;

bool has_positive_diagonal(const Csr& a) {
  return std::ranges::all_of(to_std_vector<Scalar>(diagonal(a)),
                             [](Scalar d) { return d.real() > 0; });
}

SolverOptions inner_options(Device device, bool positive, double rtol) {
  return {.method = positive ? "cg" : "auto",
          .device = device.name(),
          .rtol = std::clamp(rtol / 1000, 1e-14, 1e-6),
          .restart = inner_restart,
          .nullspace = "none",
          .warm_start = "none"};
}

Inverse solving(Solver solver) {
  return [solver = std::make_shared<Solver>(std::move(solver))](ConstView b, View x) {
    try {
      solver->solve_into(b, x);
    } catch (const ConvergenceError& error) {
      // The pairs are verified in the end, so a solve that is nearly good enough may do.
      const Report& report = error.report();
      if (reason_named(report.reason) != Reason::precision_limit && !(report.residual < 1e-5))
        throw;
    }
  };
}

double inner_rtol(const EigenProblem& problem) {
  return std::max(problem.rtol, problem.coarse() ? 1e-3 : 0);
}

Inverse inverse_of(const EigenProblem& problem, const LinearOperator& a, bool positive) {
  return solving(Solver(a, inner_options(problem.device, positive, inner_rtol(problem))));
}

Inverse inverse_of(const Csr& a, bool positive, double rtol) {
  if (positive && !has_positive_diagonal(a)) return {};
  // A search takes about a hundred solves. Factors are more reliable, so they are always allowed a
  // few seconds.
  Settings cycle;
  cycle.set(restart_parameter, inner_restart);
  const Costs costs(matrix_of(a), cycle);
  const Choice usual = positive ? Choice{cg_method, amg_type} : Choice{gmres_method, none_type};
  const double iterating = 100 * costs.usual_iterations(usual) * costs.iteration(usual);
  if (!factors_within(a, std::max(5.0, iterating))) {
    return solving(Solver(a, inner_options(a.device(), positive, rtol)));
  }
  return factored_inverse(a, positive);
}

/// The caller's inverse of `a`, which has been multiplied by `scale`. One that is not exact, such
/// as multigrid or factors in single precision, becomes the preconditioner of our own solves.
Inverse made_exact(const EigenProblem& problem, const LinearOperator& a, double scale,
                   const std::function<double(ConstView)>& size_at) {
  Inverse given = [&problem, scale](ConstView b, View x) {
    apply_converted(*problem.inverse, b, x);
    if (scale != 1) scal(1 / scale, x);
  };
  const Block b(problem.device, problem.dtype, problem.rows);
  const Block x(problem.device, problem.dtype, problem.rows);
  const Block residual(problem.device, problem.dtype, problem.rows);
  fill_hashed(b, -3);
  given(b, x);
  a.apply_into(x, residual);
  axpy(-1, b, residual);
  if (!(nrm2(residual) > rounding_share(problem) * size_at(x))) return given;
  SolverOptions options = inner_options(problem.device, false, inner_rtol(problem));
  options.method = "gmres";
  options.preconditioner = LinearOperator(problem.rows, problem.dtype, problem.device, given);
  return solving(Solver(a, options));
}

LinearOperator shifted_operator(const EigenProblem& problem, Scalar shift, double sign) {
  const auto shifted = [&problem, shift, sign](ConstView x, View y) {
    problem.a.apply(x, y);
    axpy(-shift, problem.mass_times(x), y);
    if (sign < 0) scal(sign, y);
  };
  return {problem.rows, problem.dtype, problem.device, shifted, problem.hermitian};
}

}  // namespace

bool factors_within(const Csr& a, double seconds) {
  const Matrix& matrix = matrix_of(a);
  const Costs costs(matrix);
  if (costs.direct_guess() > seconds) return false;
  const FactorEstimate cost = estimate_factors(matrix, {.flops = costs.flops_within(seconds)});
  return cost.fits && costs.direct(static_cast<double>(cost.entries), cost.flops) <= seconds;
}

Inverse factored_inverse(const Csr& a, bool positive) {
  if (positive && !has_positive_diagonal(a)) return {};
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
      // b is internal, so report a failure to converge and not a bad argument.
      Report report;
      report.reason = word_for(Reason::breakdown);
      report.message = "not accurate, as the factors are unstable";
      throw ConvergenceError(std::move(report), Dense(x));
    }
  };
}

Inverse given_inverse(const EigenProblem& problem) {
  const Scalar sigma = *problem.sigma;
  return made_exact(problem, shifted_operator(problem, sigma, 1), problem.a.scale(),
                    [&](ConstView x) {
                      return sizes_at(problem.a, x)[0] +
                             std::abs(sigma) * (problem.m ? sizes_at(*problem.m, x)[0] : nrm2(x));
                    });
}

Inverse mass_inverse(const EigenProblem& problem) {
  const EigenOperand& m = *problem.m;
  const bool positive = problem.hermitian && !problem.buckling;
  if (problem.inverse != nullptr && !problem.sigma) {
    return made_exact(problem, m.as_operator(problem.hermitian), m.scale(),
                      [&](ConstView x) { return sizes_at(m, x)[0]; });
  }
  if (m.matrix() == nullptr) return inverse_of(problem, m.as_operator(problem.hermitian), positive);
  return inverse_of(*m.matrix(), positive, problem.rtol / 1000);
}

Csr shifted_matrix(const EigenProblem& problem, Scalar shift, double sign) {
  const Csr m =
      problem.m ? *problem.m->matrix()
                : diagonal_matrix(std::vector(problem.rows, 1.0), problem.dtype, problem.device);
  if (shift.imag() == 0 || is_complex(problem.dtype))
    return add(sign, *problem.a.matrix(), -sign * shift, m);
  return add(sign, problem.a.matrix()->astype(Dtype::complex128), -sign * shift,
             m.astype(Dtype::complex128));
}

Inverse shifted_inverse(const EigenProblem& problem, Scalar shift, double sign, bool positive) {
  return problem.has_matrices()
             ? inverse_of(shifted_matrix(problem, shift, sign), positive, problem.rtol)
             : inverse_of(problem, shifted_operator(problem, shift, sign), positive);
}

}  // namespace sparsa::detail
