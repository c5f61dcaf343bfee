#include "batch/alone.hpp"

#include <algorithm>
#include <cmath>

#include "core/poll.hpp"
#include "core/reason.hpp"
#include "dense/views.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa::detail {
namespace {

using kernels::MemberMethod;
using kernels::MemberReason;

bool all_finite(ConstView view) {
  return std::ranges::all_of(to_std_vector<Scalar>(view), [](Scalar element) {
    return std::isfinite(element.real()) && std::isfinite(element.imag());
  });
}

MemberReason member_reason(Reason reason) {
  if (reason == Reason::tolerance) return MemberReason::tolerance;
  if (reason == Reason::precision_limit) return MemberReason::precision_limit;
  if (reason == Reason::maxiter) return MemberReason::maxiter;
  if (reason == Reason::indefinite) return MemberReason::indefinite;
  if (reason == Reason::breakdown) return MemberReason::breakdown;
  if (reason == Reason::diverged) return MemberReason::diverged;
  return reason == Reason::inconsistent ? MemberReason::singular : MemberReason::stagnation;
}

}  // namespace

void attempt_alone(const Csr& pattern, SolverOptions options, const BatchArrays& member,
                   kernels::MemberStatus& status) {
  poll();
  const Assembly& assembly = Access::data(pattern).assembly;
  const Matrix matrix = allocate_values(matrix_of(pattern).pattern, member.x.dtype);
  assembly.apply(member.values, matrix.value_view());
  options.device = pattern.device().name();
  if (options.maxiter) *options.maxiter -= status.iterations;

  const bool first = status.reason == MemberReason::open;
  const Block x(pattern.device(), member.x.dtype, pattern.rows());
  Outcome outcome;
  bool finite = true;
  try {
    outcome = Solver(make_csr(matrix), options).solve_into(member.b, x, member.x0);
  } catch (const ConvergenceError& error) {
    outcome = error.report();
  } catch (const ValueError&) {
    // Either that, or the stated method does not suit this member.
    finite = all_finite(matrix.value_view()) && all_finite(member.b) &&
             (!member.x0 || all_finite(*member.x0));
    outcome = {false, word_for(Reason::breakdown), 0, finite ? 1 : NAN, finite ? 1 : NAN};
    fill(x, finite ? 0 : NAN);
  }

  if (first || outcome.converged || outcome.residual < status.residual) {
    copy_unchecked(x, member.x);
    status.residual = outcome.residual;
    status.error = outcome.error;
  }
  status.converged = outcome.converged;
  status.reason = finite ? member_reason(reason_named(outcome.reason)) : MemberReason::not_finite;
  status.method = MemberMethod::solver;
  status.iterations = static_cast<int>(
      std::min<Index>(status.iterations + outcome.iterations, kernels::largest_int));
}

}  // namespace sparsa::detail
