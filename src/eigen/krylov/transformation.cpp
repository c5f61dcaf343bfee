#include "eigen/krylov/transformation.hpp"

#include <algorithm>
#include <sparsa/spmm.hpp>

#include "core/message.hpp"
#include "eigen/krylov/rayleigh_ritz.hpp"
#include "eigen/methods.hpp"
#include "eigen/verify.hpp"

namespace sparsa::detail {
namespace {

using ValueMap = std::function<Scalar(Scalar)>;

LinearOperator::Function multiplying_by(const EigenProblem& problem,
                                        const std::vector<double>& factors) {
  return [matrix = diagonal_matrix(factors, problem.dtype, problem.device)](ConstView x, View y) {
    spmm(1, matrix, x, 0, y);
  };
}

/// Lanczos uses the M inner product. If M cannot serve, Arnoldi uses a diagonal one from the units
/// of the inverted matrix, so that its result is equally independent of scaling.
void choose_metric(const EigenProblem& problem, std::optional<Scalar> shift, KrylovSearch& search) {
  if (!problem.hermitian || (problem.definite && !problem.m)) return;
  if (problem.definite) search.metric = [&](ConstView x, View y) { problem.m->apply(x, y); };
  const bool by_stiffness = shift && !problem.definite;
  const double mass_spread = problem.m ? problem.m->rows().spread() : 1;
  if (std::max(mass_spread, by_stiffness ? problem.a.rows().spread() : 1) < 100) return;

  std::vector<double> units = problem.m ? problem.m->units() : std::vector(problem.rows, 1.0);
  if (by_stiffness) {
    const std::vector<double> stiffness = problem.a.units();
    for (Index i = 0; i < problem.rows; ++i) units[i] = stiffness[i] + std::abs(*shift) * units[i];
  }
  std::ranges::replace(units, 0.0, low_mean(units));
  if (!problem.definite) search.metric = multiplying_by(problem, units);
  for (double& unit : units) unit = 1 / std::sqrt(unit);
  search.evener = multiplying_by(problem, units);
}

/// As KrylovSearch::border, for the problem's own values, which are known to within `noise`.
std::optional<Scalar> border_of(const EigenProblem& problem, Scalar near,
                                std::optional<Scalar> last, double reach, double noise) {
  if (!last) {
    if (!problem.one_sided) return std::nullopt;
    return problem.with_merit(2 / reach, problem.ranked(near));
  }
  const double leeway = std::max({problem.leeway(*last), 1e-9 * std::abs(*last), noise});
  if (problem.sigma && std::abs(*last - *problem.sigma) <= 2 * leeway) return std::nullopt;
  double level = -HUGE_VAL;
  for (const Scalar way : {Scalar(1), Scalar(-1), Scalar(0, 1), Scalar(0, -1)}) {
    level = std::max(level, problem.merit(*last + leeway * way));
  }
  if (!problem.definite) return problem.with_merit(level, problem.ranked(near));
  if (problem.which != Which::magnitude) return std::nullopt;
  return problem.with_merit(level, -problem.ranked(*last));
}

/// `eigenvalue` gives the problem's value for one of the operator's, and `image` the reverse.
KrylovSearch search_for(const EigenProblem& problem, const ValueMap& eigenvalue,
                        const ValueMap& image, const ShiftedInverse& bounds) {
  KrylovSearch search{problem.device,   problem.dtype,         problem.rows, problem.k,
                      problem.definite, problem.options.basis, problem.guess};
  const double reach = bounds.reach;
  const double noise = bounds.apply ? 0 : 100 * rounding_share(problem) * problem.small_value;
  const auto is_possible = [reach, shift = bounds.shift, slope = bounds.slope](Scalar value) {
    value -= shift;
    return std::abs(value) <= reach && (!slope || std::abs(value.imag()) <= *slope * value.real());
  };
  search.merit = [&, eigenvalue, is_possible](Scalar value) {
    value = eigenvalue(value);
    return is_possible(value) ? problem.merit(value) : -HUGE_VAL;
  };
  if (problem.one_sided || reach < HUGE_VAL || bounds.slope) {
    search.admits = [&, merit = search.merit](Scalar value) {
      return merit(value) > (problem.one_sided ? 0 : -HUGE_VAL);
    };
  }
  search.alike = [&, eigenvalue](Scalar a, Scalar b) {
    return std::abs(eigenvalue(a) - eigenvalue(b)) <= problem.leeway(eigenvalue(a));
  };
  search.border = [&, eigenvalue, image, is_possible, reach, noise](Scalar near,
                                                                    std::optional<Scalar> last) {
    if (last) last = eigenvalue(*last);
    const std::optional<Scalar> point = border_of(problem, eigenvalue(near), last, reach, noise);
    return point && is_possible(*point) ? std::optional(image(*point)) : std::nullopt;
  };
  return search;
}

/// Purification: rounding leaves components from the far end of the spectrum, which A amplifies,
/// most of all in penalty rows. One more solve for each vector removes them.
InvariantSubspace purified(const KrylovSearch& search, const InvariantSubspace& rough) {
  InvariantSubspace pure{Arnoldi(search.device, search.dtype, search.rows, search.metric),
                         rough.values};
  pure.round_ends = rough.round_ends;
  pure.report = rough.report;
  pure.basis.reserve(rough.basis.size());
  const Block image(search.device, search.dtype, search.rows);
  for (Index j = 0; j < rough.basis.size(); ++j) {
    search.apply(rough.basis.vector(j), image);
    pure.basis.append(image);
  }
  return pure;
}

}  // namespace

KrylovSearch plain_search(const EigenProblem& problem, const Inverse& mass_inverse) {
  KrylovSearch search = search_for(problem, std::identity(), std::identity(), {});
  choose_metric(problem, std::nullopt, search);
  search.queued = !problem.m && problem.a.matrix() != nullptr;
  search.apply = [&](ConstView x, View y) { problem.a.apply(x, y); };
  if (problem.m) {
    search.apply = [&, mass_inverse](ConstView x, View y) { mass_inverse(problem.a.times(x), y); };
  }
  // The search measures a residual under M^-1, and the final test does not.
  const double margin = problem.m ? 1e-3 : problem.hermitian ? 0.5 : 0.1;
  // The error in a value of a matrix that is not normal may be many times its residual.
  const double rtol = problem.rtol * (problem.hermitian || problem.options.rtol ? 1 : 1e-5);
  search.aim = [&, margin, rtol](Scalar value, double largest) {
    return margin * std::max(rtol * std::abs(value),
                             rounding_share(problem) / 20 * std::max(problem.small_value, largest));
  };
  return search;
}

KrylovSearch inverted_search(const EigenProblem& problem, const ShiftedInverse& inverse) {
  const Scalar shift = inverse.shift;
  const auto reciprocal = [sign = inverse.sign](Scalar value) {
    return sign / (std::abs(value) > 1e-150 ? value : 1e-150);
  };
  KrylovSearch search = search_for(
      problem, [=](Scalar value) { return shift + reciprocal(value); },
      [=](Scalar value) { return reciprocal(value - shift); }, inverse);
  choose_metric(problem, shift, search);
  search.inverted = true;
  search.spread = 1e3;
  search.apply = [&, solve = inverse.apply](ConstView x, View y) {
    solve(problem.mass_times(x), y);
  };
  // A times this residual is the true one, so it must be small; and its last digits come quickly.
  search.aim = [&](Scalar value, double) { return 1e-7 * problem.rtol * std::abs(value); };
  return search;
}

Candidates searched(const EigenProblem& problem, const KrylovSearch& search,
                    const Allowance& allowance) {
  try {
    InvariantSubspace subspace = krylov_schur(search, allowance);
    Candidates found = best_pairs(problem, search, subspace);
    if (!search.inverted || found.report.gave_up() || has_converged(problem, found)) {
      return found;
    }
    // A constraint's infinite eigenvalue is defective, so it takes two solves to remove.
    for (int pass = 0; pass < 2; ++pass) {
      subspace = purified(search, subspace);
      if (subspace.basis.size() < std::ssize(subspace.values)) break;
      Candidates mended = best_pairs(problem, search, subspace);
      if (has_converged(problem, mended)) return mended;
    }
    return found;
  } catch (const ConvergenceError& error) {
    Candidates none = given_up("", Reason::breakdown);
    none.report.rationale = join("A solve with ", search.inverted ? "A - sigma M" : "M",
                                 " failed, and was ", error.what(), ".");
    return none;
  }
}

}  // namespace sparsa::detail
