// For a matrix so small, or a k so large, that all the eigenvalues may as well be found.
#include "device/message.hpp"
#include "eigenvalues/methods.hpp"
#include "eigenvalues/small.hpp"

namespace sparsa::detail {
namespace {

Block identity(const EigenProblem& problem) {
  Block block(problem.device, problem.dtype, problem.rows, problem.rows);
  fill(block, 0);
  const std::vector<double> ones(problem.rows, 1);
  copy_unchecked(ones,
                 {block.view.data, problem.dtype, problem.device, problem.rows, problem.rows + 1});
  return block;
}

Dense formed(const EigenProblem& problem, const EigenOperand& operand) {
  if (const Csr* matrix = operand.matrix()) return matrix->to_dense().to(Device());
  return Dense(operand.times(identity(problem))).to(Device());
}

}  // namespace

Candidates by_dense(const EigenProblem& problem, Allowance /*allowance*/) {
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
  found.report.method = "dense";
  found.report.preconditioner = "none";
  return found;
}

}  // namespace sparsa::detail
