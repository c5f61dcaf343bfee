#include "support/reference.hpp"

#include <Eigen/SparseCholesky>
#include <Eigen/SparseCore>

namespace support {

using sparsa::Index;
using sparsa::Op;
using sparsa::Scalar;

namespace {

using Column = Eigen::VectorXcd;
using Table = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Eigen::Map<const Column> column(const Values& x) { return {x.data(), std::ssize(x)}; }

template <class Plain>
Values flatten(const Plain& x) {
  return {x.data(), x.data() + x.size()};
}

}  // namespace

struct Reference::Matrix : Eigen::SparseMatrix<Scalar, Eigen::RowMajor> {};

Reference::Reference(const Model& model) {
  std::vector<Eigen::Triplet<Scalar>> triplets;
  triplets.reserve(model.values.size());
  for (std::size_t k = 0; k < model.values.size(); ++k) {
    triplets.emplace_back(model.row_indices[k], model.col_indices[k], model.values[k]);
  }
  auto matrix = std::make_shared<Matrix>();
  matrix->resize(model.rows, model.cols);
  matrix->setFromTriplets(triplets.data(), triplets.data() + triplets.size());
  matrix_ = matrix;
}

Values Reference::times(const Values& x, Op op) const {
  if (op == Op::none) return flatten<Column>(*matrix_ * column(x));
  if (op == Op::transpose) return flatten<Column>(matrix_->transpose() * column(x));
  return flatten<Column>(matrix_->adjoint() * column(x));
}

Values Reference::solve(const Values& b) const {
  const Eigen::SimplicialLDLT<Eigen::SparseMatrix<Scalar>> factors(*matrix_);
  if (factors.info() != Eigen::Success) throw std::runtime_error("the reference cannot factorise");
  return flatten<Column>(factors.solve(column(b)));
}

double Reference::residual(const Values& b, const Values& x) const {
  return reference::norm(reference::combine(1, b, -1, times(x))) / reference::norm(b);
}

Values Reference::dense(Op op) const {
  return reference::apply(op, matrix_->rows(), matrix_->cols(), flatten(Table(*matrix_)));
}

Values Reference::values() const {
  return {matrix_->valuePtr(), matrix_->valuePtr() + matrix_->nonZeros()};
}

std::vector<Index> Reference::columns() const {
  return {matrix_->innerIndexPtr(), matrix_->innerIndexPtr() + matrix_->nonZeros()};
}

std::vector<Index> Reference::offsets() const {
  return {matrix_->outerIndexPtr(), matrix_->outerIndexPtr() + matrix_->rows() + 1};
}

namespace reference {

Values combine(Scalar alpha, const Values& x, Scalar beta, const Values& y) {
  return flatten<Column>(alpha * column(x) + beta * column(y));
}

Scalar dot(const Values& x, const Values& y) { return column(x).dot(column(y)); }

double norm(const Values& x) { return column(x).norm(); }

Values apply(Op op, Index rows, Index cols, const Values& a) {
  if (op == Op::none) return a;
  const Eigen::Map<const Table> table(a.data(), rows, cols);
  return op == Op::transpose ? flatten<Table>(table.transpose()) : flatten<Table>(table.adjoint());
}

Values product(Index m, Index k, Index n, const Values& a, const Values& b) {
  using Operand = Eigen::Map<const Table>;
  return flatten<Table>(Operand(a.data(), m, k).lazyProduct(Operand(b.data(), k, n)));
}

}  // namespace reference
}  // namespace support
