// Which methods an eigenproblem gets.
#include <algorithm>

#include "core/message.hpp"
#include "eigen/methods.hpp"

namespace sparsa::detail {

namespace {

bool wants_lowest(const EigenProblem& problem) {
  return problem.hermitian && problem.which == Which::smallest && !problem.sigma;
}

EigenMethod stated_method(const EigenProblem& problem) {
  const EigenMethodWord word = problem.stated.method;
  if (word == EigenMethodWord::dense) return by_dense;
  if (word == EigenMethodWord::lobpcg) {
    if (!wants_lowest(problem)) {
      fail("method \"lobpcg\" finds only the smallest eigenvalues of eigsh, without sigma");
    }
    return by_lobpcg;
  }
  if (word == EigenMethodWord::krylov) return problem.sigma ? by_shift_invert : by_krylov;
  if (!problem.sigma && !problem.hermitian) fail("method \"shift_invert\" of eigs needs a sigma");
  return by_shift_invert;
}

std::vector<EigenMethod> sparse_methods(const EigenProblem& problem) {
  if (problem.sigma) return {by_shift_invert};
  std::vector<EigenMethod> methods;
  if (wants_lowest(problem) && favours_lobpcg(problem)) methods.push_back(by_lobpcg);
  const bool factorable =
      problem.has_matrices() && (problem.hermitian || problem.m || problem.wants_a_side());
  // For the smallest, M^-1 A is a poor operator, and the worse the nearer M is to singular.
  if (!(wants_lowest(problem) && factorable && problem.has_light_masses()))
    methods.push_back(by_krylov);
  if (factorable) methods.push_back(by_shift_invert);
  // With very large rows, products alone cannot resolve small eigenvalues, so factor first.
  if (factorable && !problem.hermitian && problem.wants_a_side() && problem.uneven()) {
    std::ranges::reverse(methods);
  }
  return methods;
}

}  // namespace

bool is_small(const EigenProblem& problem) {
  return problem.rows <= std::max<Index>(problem.hermitian ? 200 : 100, 4 * problem.k);
}

bool has_dense_fallback(const EigenProblem& problem) {
  if (!problem.has_matrices()) return is_small(problem) && (problem.definite || !problem.hermitian);
  if (problem.hermitian) return problem.definite && (is_small(problem) || problem.rows <= 1000);
  return is_small(problem) || problem.rows <= 2000;
}

std::vector<EigenMethod> methods_for(const EigenProblem& problem) {
  if (problem.stated.method != EigenMethodWord::automatic) return {stated_method(problem)};

  std::vector<EigenMethod> methods = sparse_methods(problem);
  if (!has_dense_fallback(problem)) return methods;
  // The dense method keeps fallbacks even if it is first: it may lose small values next to huge
  // ones.
  methods.insert(is_small(problem) ? methods.begin() : methods.end(), by_dense);
  return methods;
}

}  // namespace sparsa::detail
