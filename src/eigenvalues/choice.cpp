// Which methods an eigenproblem gets.
#include "device/message.hpp"
#include "eigenvalues/methods.hpp"

namespace sparsa::detail {

namespace {

bool wants_lowest(const EigenProblem& problem) {
  return problem.hermitian && problem.which == Which::smallest && !problem.sigma;
}

EigenMethod stated_method(const EigenProblem& problem) {
  const std::string& name = problem.options.method;
  if (name == "dense") {
    if (problem.m && !problem.hermitian) fail("method \"dense\" of eigs takes no M");
    return by_dense;
  }
  if (name == "lobpcg") {
    if (!wants_lowest(problem)) {
      fail("method \"lobpcg\" finds only the smallest eigenvalues of eigsh, without sigma");
    }
    return by_lobpcg;
  }
  if (name == "krylov") return problem.sigma ? by_shift_invert : by_krylov;
  if (name == "shift_invert") {
    if (!problem.sigma && !problem.hermitian) fail("method \"shift_invert\" of eigs needs a sigma");
    return by_shift_invert;
  }
  fail("method \"", name, "\" is not available");
}

std::vector<EigenMethod> sparse_methods(const EigenProblem& problem) {
  if (problem.sigma) return {by_shift_invert};
  std::vector<EigenMethod> methods;
  if (wants_lowest(problem) && favours_lobpcg(problem)) methods.push_back(by_lobpcg);
  methods.push_back(by_krylov);
  const bool factorable =
      problem.a.matrix() != nullptr && (!problem.m || problem.m->matrix() != nullptr);
  if (problem.hermitian && factorable) methods.push_back(by_shift_invert);
  return methods;
}

}  // namespace

std::vector<EigenMethod> methods_for(const EigenProblem& problem) {
  if (problem.options.method != "auto") return {stated_method(problem)};

  std::vector<EigenMethod> methods = sparse_methods(problem);
  if (problem.m && !problem.hermitian) return methods;
  const Index few_rows = problem.hermitian ? 200 : 100;
  if (problem.rows <= std::max(few_rows, 4 * problem.k)) {
    // It has successors too, since it loses small values beside huge ones.
    methods.insert(methods.begin(), by_dense);
  } else if (problem.rows <= 5 * few_rows) {
    methods.push_back(by_dense);
  }
  return methods;
}

}  // namespace sparsa::detail
