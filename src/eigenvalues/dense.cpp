// For a matrix so small, or a k so large, that all the eigenvalues may as well be found.
#include <algorithm>

#include "device/message.hpp"
#include "eigenvalues/methods.hpp"
#include "eigenvalues/small.hpp"

namespace sparsa::detail {
namespace {

Block identity_block(const EigenProblem& problem) {
  Block block(problem.device, problem.dtype, problem.rows, problem.rows);
  fill(block, 0);
  const std::vector<double> ones(problem.rows, 1);
  copy_unchecked(ones,
                 {block.view.data, problem.dtype, problem.device, problem.rows, problem.rows + 1});
  return block;
}

Dense formed(const EigenProblem& problem, const EigenOperand& operand) {
  if (const Csr* matrix = operand.matrix()) return matrix->to_dense().to(Device());
  return Dense(operand.times(identity_block(problem))).to(Device());
}

Candidates hermitian_pairs(const EigenProblem& problem) {
  Dense a = formed(problem, problem.a);
  std::optional<Dense> w;
  if (problem.m) {
    w = inverse_cholesky(formed(problem, *problem.m));
    if (!w) fail("M is not positive definite: it has no Cholesky factor");
    a = small_product(*w, small_product(a, *w), Op::adjoint);
  }
  const HermitianEigen all = hermitian_eigen(a);

  const std::vector<Index> wanted = problem.wanted({all.values.begin(), all.values.end()});
  Candidates found;
  for (const Index j : wanted) found.values.emplace_back(all.values[j]);
  Dense vectors(columns_at(all.vectors, wanted));
  if (w) vectors = small_product(*w, vectors);
  found.vectors = packed_copy(vectors, problem.device, problem.dtype);
  return found;
}

Candidates general_pairs(const EigenProblem& problem) {
  Candidates found;
  const Projection a(formed(problem, problem.a));
  if (auto form = SchurForm::of(a, !is_complex(problem.dtype), false)) {
    const Projection vectors = wanted_pairs(problem, *form, found.values);
    found.vectors = packed_copy(vectors, problem.device, Dtype::complex128);
  }
  return found;
}

}  // namespace

Projection wanted_pairs(const EigenProblem& problem, SchurForm& form, std::vector<Scalar>& values) {
  form.sort([&](Scalar value) { return problem.merit(value); });
  const std::vector<Index> wanted = problem.wanted(form.values);
  const Projection all = form.eigenvectors(std::ranges::max(wanted) + 1, problem.rtol / 4);
  Projection chosen(all.rows(), std::ssize(wanted));
  for (Index j = 0; j < chosen.cols(); ++j) {
    chosen.place(0, j, all.part(0, wanted[j], all.rows(), 1));
    values.push_back(form.values[wanted[j]]);
  }
  return chosen;
}

Candidates by_dense(const EigenProblem& problem, Allowance /*allowance*/) {
  Candidates found = problem.hermitian ? hermitian_pairs(problem) : general_pairs(problem);
  found.report.method = "dense";
  found.report.preconditioner = "none";
  return found;
}

}  // namespace sparsa::detail
