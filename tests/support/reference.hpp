// Right answers from Eigen, in complex<double>. Eigen stays behind this header, so that the suites
// compile quickly.
#pragma once

#include <memory>

#include "support/models.hpp"

namespace support {

/// A model as an Eigen sparse matrix.
class Reference {
 public:
  explicit Reference(const Model& model);

  /// op(A) x.
  Values times(const Values& x, sparsa::Op op = sparsa::Op::none) const;
  /// By sparse Cholesky, for a Hermitian definite matrix.
  Values solve(const Values& b) const;
  /// |b - A x| / |b|.
  double residual(const Values& b, const Values& x) const;
  /// op(A), row by row.
  Values dense(sparsa::Op op = sparsa::Op::none) const;

  /// The arrays of sorted CSR.
  Values values() const;
  std::vector<sparsa::Index> columns() const;
  std::vector<sparsa::Index> offsets() const;

 private:
  struct Matrix;
  std::shared_ptr<const Matrix> matrix_;
};

namespace reference {

/// alpha x + beta y.
Values combine(sparsa::Scalar alpha, const Values& x, sparsa::Scalar beta, const Values& y);
/// The sum of conj(x_i) y_i.
sparsa::Scalar dot(const Values& x, const Values& y);
double norm(const Values& x);
/// op(A), for a rows x cols matrix A.
Values apply(sparsa::Op op, sparsa::Index rows, sparsa::Index cols, const Values& a);
/// The product of an m x k and a k x n matrix.
Values product(sparsa::Index m, sparsa::Index k, sparsa::Index n, const Values& a, const Values& b);

}  // namespace reference
}  // namespace support
