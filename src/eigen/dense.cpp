// For a matrix so small, or a k so large, that all the eigenvalues may as well be found.
#include <algorithm>
#include <numeric>

#include "core/message.hpp"
#include "eigen/inverse.hpp"
#include "eigen/krylov/schur.hpp"
#include "eigen/methods.hpp"
#include "eigen/reducible.hpp"
#include "eigen/small.hpp"
#include "eigen/verify.hpp"

namespace sparsa::detail {
namespace {

Dense dense_copy(const EigenProblem& problem, const EigenOperand& operand) {
  if (const Csr* matrix = operand.matrix()) return matrix->to_dense().to(Device());
  const Block identity = unit_columns(problem.device, problem.dtype, problem.rows, 0, problem.rows);
  return Dense(operand.times(identity)).to(Device());
}

Candidates singular_mass(const EigenProblem& problem) {
  if (problem.stated.method == EigenMethodWord::dense)
    fail("M is singular or not positive definite, so method \"dense\" cannot serve");
  return given_up("", Reason::refused);
}

Candidates hermitian_pairs(const EigenProblem& problem) {
  Dense a = dense_copy(problem, problem.a);
  std::optional<Dense> w;
  if (problem.m) {
    w = inverse_cholesky(dense_copy(problem, *problem.m));
    if (!w) return singular_mass(problem);
    a = small_product(*w, small_product(a, *w), Op::adjoint);
  }
  const auto best_of = [&](const HermitianEigen& all) {
    const std::vector<Index> wanted = problem.wanted({all.values.begin(), all.values.end()});
    Candidates found{.exhaustive = true};
    for (const Index j : wanted) found.values.emplace_back(all.values[j]);
    Dense vectors(columns_at(all.vectors, wanted));
    if (w) vectors = small_product(*w, vectors);
    found.vectors = packed_copy(vectors, problem.device, problem.dtype);
    return found;
  };
  Candidates found = best_of(hermitian_eigen(a));
  if (is_settled(problem, found) || !is_graded(a)) return found;
  found = best_of(graded_eigen(a));
  found.careful = true;
  return found;
}

Candidates general_pairs(const EigenProblem& problem) {
  const Index n = problem.rows;
  Dense whole = dense_copy(problem, problem.a);
  if (problem.m) {
    const Inverse inverse = mass_inverse(problem);
    if (!inverse) return singular_mass(problem);
    const Block solved(problem.device, problem.dtype, n);
    for (Index j = 0; j < n; ++j) {
      const View column = whole.view().columns(j);
      inverse(packed_copy(column, problem.device, problem.dtype), solved);
      copy_unchecked(solved, column);
    }
  }
  const Projection given(whole);
  // In this order a reducible matrix is block triangular.
  const std::vector<Index> labels = StrongParts(Csr::from_dense(whole)).labels;
  std::vector<Index> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](Index i) { return labels[i]; });
  Projection a(n, n);
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < n; ++i) a(i, j) = given(order[i], order[j]);
  }
  const auto form = SchurForm::of(a, problem.real, false);
  if (!form) return {};

  Candidates found{.exhaustive = true};
  const std::vector<Index> wanted = problem.wanted(form->values);
  const Projection ordered = form->eigenvectors(wanted, problem.rtol / 4);
  Projection vectors(n, ordered.cols());
  for (Index j = 0; j < vectors.cols(); ++j) {
    found.values.push_back(form->values[wanted[j]]);
    for (Index i = 0; i < n; ++i) vectors(order[i], j) = ordered(i, j);
  }
  found.vectors = packed_copy(vectors, problem.device, Dtype::complex128);
  return found;
}

}  // namespace

Candidates by_dense(const EigenProblem& problem, const Allowance& /*allowance*/) {
  Candidates found;
  try {
    found = (problem.hermitian ? hermitian_pairs : general_pairs)(problem);
  } catch (const ConvergenceError&) {
    found = given_up("", Reason::breakdown);
  }
  found.report.method = "dense";
  return found;
}

}  // namespace sparsa::detail
