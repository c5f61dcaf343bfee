// Eigenpairs from the Krylov-Schur method on A, or on M^-1 A.
#include "core/message.hpp"
#include "eigen/krylov/transformation.hpp"
#include "eigen/methods.hpp"
#include "eigen/verify.hpp"
#include "solve/select/costs.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa::detail {
namespace {

/// Returns a periodic test of whether the next method would cost less than has been spent.
std::function<bool(Index)> patience_for(const EigenProblem& problem) {
  const Index first_look = std::max<Index>(1500, 30 * problem.k);
  if (!problem.hermitian) {
    if (!has_dense_fallback(problem)) return {};
    const Index due = std::max(first_look, problem.rows * problem.rows * problem.rows / 200000);
    return [due](Index steps) { return steps >= due; };
  }
  const Csr* a = problem.a.matrix();
  if (a == nullptr) return {};
  Settings cycle;
  cycle.set(restart_parameter, 32);
  const double step = Costs(matrix_of(*a), cycle).iteration({gmres_method, none_type});
  return [&, a, step, due = first_look](Index steps) mutable {
    if (steps < due) return false;
    due *= 2;
    if (!factors_within(*a, step * static_cast<double>(steps))) return false;
    if (problem.which != Which::magnitude || peaks_at_the_top(problem)) return true;
    due = std::numeric_limits<Index>::max();
    return false;
  };
}

}  // namespace

Candidates by_krylov(const EigenProblem& problem, const Allowance& allowance) {
  const char* name = problem.definite ? "lanczos" : "arnoldi";
  const Inverse inverse = problem.m ? mass_inverse(problem) : Inverse();
  if (problem.m && !inverse) {
    if (allowance.has_successor) return given_up(name, Reason::refused);
    fail("M is singular, and method \"krylov\" must invert it; give a sigma, or no method");
  }
  KrylovSearch search = plain_search(problem, inverse);
  if (allowance.has_successor) search.too_slow = patience_for(problem);
  Candidates found = searched(problem, search, allowance);

  const bool sound = problem.uneven() ? is_settled(problem, found) : has_converged(problem, found);
  if (!sound && !found.report.gave_up()) {
    // The rounding of large values may have swamped the smaller ones.
    search.graded = true;
    search.queued = false;
    search.spread = 1e3;
    search.most_removed = problem.hermitian && allowance.has_successor ? 64 : 1024;
    search.aim = [&](Scalar, double) {
      return 1e-3 * rounding_share(problem) * problem.small_value;
    };
    const Index spent = found.report.iterations;
    Candidates again = searched(problem, search, allowance.after(spent));
    found.report.iterations = again.report.iterations += spent;
    if (has_converged(problem, again)) found = std::move(again);
  }
  found.report.method = name;
  return found;
}

}  // namespace sparsa::detail
