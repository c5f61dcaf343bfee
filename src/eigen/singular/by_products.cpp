// Singular triplets by Lanczos on B^H B. For the largest, squaring loses no accuracy, as the search
// removes large values before it seeks those that their rounding would swamp.
#include <algorithm>

#include "eigen/singular/problem.hpp"

namespace sparsa::detail {

Triplets by_products(const SingularProblem& problem, Index k, double sign, bool graded,
                     const Allowance& allowance) {
  const double size = graded ? problem.small : problem.large;
  KrylovSearch search = problem.search(k, size, [](double square) { return std::sqrt(square); });
  const Block between(problem.device, problem.dtype, problem.rows);
  // A large row puts rounding error into B x, along its left vector, even if x is orthogonal to it.
  Arnoldi left(problem.device, problem.dtype, problem.rows);
  const auto multiply = [&](ConstView x) {
    problem.b.apply(x, between);
    if (graded) left.purge(between, left.size(), true);
  };
  search.apply = [&](ConstView x, View y) {
    multiply(x);
    problem.adjoint.apply(between, y);
  };
  search.on_removal = [&](ConstView x) {
    multiply(x);
    left.append(between);
  };
  search.graded = graded;
  search.queued = problem.b.matrix() != nullptr && !graded;
  search.merit = [sign](Scalar square) { return sign * square.real(); };
  search.aim = [&](Scalar square, double largest) {
    const double value = graded ? 0 : std::sqrt(std::abs(square));
    const double floor = problem.rounding() / 20 * std::max(size, graded ? 0 : std::sqrt(largest));
    return std::max(value, floor) * std::max(problem.rtol * value / 4, floor);
  };
  if (sign > 0) search.spread = 1e4;
  InvariantSubspace found = krylov_schur(search, allowance);
  found.report.method = "lanczos";

  // Larger values first, so that their rounding errors are projected out of the smaller ones'
  // vectors.
  std::vector<Index> partners = best_positions(search, found);
  if (sign < 0) std::ranges::reverse(partners);
  left.restart(0, {});
  left.reserve(std::ssize(partners));
  std::vector<double> values;
  for (const Index partner : partners) {
    multiply(found.basis.vector(partner));
    values.push_back(left.append(between));
    if (values.back() > 0) continue;
    fill_hashed(between, -partner - 4);
    left.append(between);
  }
  return problem.collected(left, found.basis, values, partners, std::move(found.report));
}

}  // namespace sparsa::detail
