#include <sparsa/eigen.hpp>

#include "cpp/common.hpp"

TEST_SUITE_BEGIN("eigen");

namespace {

using ByColumns = Eigen::SparseMatrix<double>;
using ByRows = Eigen::SparseMatrix<std::complex<float>, Eigen::RowMajor, std::int64_t>;
using Narrow = Eigen::SparseMatrix<float, Eigen::ColMajor, short>;

const Values elements = {1, 0, 2, 0, 3, 4};

// Left uncompressed, with room to spare in each row or column.
template <class Matrix>
Matrix example() {
  Matrix matrix(2, 3);
  matrix.reserve(std::vector<int>(matrix.outerSize(), 5));
  matrix.insert(1, 2) = 4;
  matrix.insert(0, 0) = 1;
  matrix.insert(0, 2) = 2;
  matrix.insert(1, 1) = 3;
  return matrix;
}

}  // namespace

TEST_CASE_TEMPLATE("sparse matrices go in and out", Matrix, ByColumns, ByRows, Narrow) {
  auto matrix = example<Matrix>();
  REQUIRE(!matrix.isCompressed());
  const Csr a = from_eigen(matrix);
  CHECK(a.dtype() == dtype_of<typename Matrix::Scalar>);
  CHECK(a.nnz() == 4);
  CHECK_CLOSE(a.to_dense(), elements, 0);

  matrix.makeCompressed();
  matrix.coeffRef(0, 2) = 7;
  CHECK_CLOSE(a.with_values(view_of(matrix.coeffs())).to_dense(), {1, 0, 7, 0, 3, 4}, 0);

  on_each_device([&](Device device) {
    const auto back = to_eigen<Matrix>(a.to(device));
    CHECK(back.nonZeros() == 4);
    for (int k = 0; k < 6; ++k) CHECK(Scalar(back.coeff(k / 3, k % 3)) == elements[k]);
  });
  CHECK(to_eigen<Matrix>(from_eigen(Matrix(3, 0))).rows() == 3);
  CHECK(to_eigen<Matrix>(from_eigen(Matrix())).nonZeros() == 0);
}

TEST_CASE("sparse maps, blocks and expressions go in") {
  auto matrix = example<ByColumns>();
  CHECK_CLOSE(from_eigen(matrix.transpose()).to_dense(), {1, 0, 0, 3, 2, 4}, 0);
  CHECK_CLOSE(from_eigen(matrix.rightCols(2)).to_dense(), {0, 2, 3, 4}, 0);
  CHECK_CLOSE(from_eigen(matrix.col(2)).to_dense(), {2, 4}, 0);
  CHECK_CLOSE(from_eigen(matrix.bottomRows(1)).to_dense(), {0, 3, 4}, 0);
  CHECK_CLOSE(from_eigen(2 * matrix + matrix).to_dense(), {3, 0, 6, 0, 9, 12}, 0);
  const ByColumns square = matrix.rightCols(2);
  CHECK_CLOSE(from_eigen(square.selfadjointView<Eigen::Lower>()).to_dense(), {0, 3, 3, 4}, 0);

  matrix.makeCompressed();
  const Eigen::Map<const ByColumns> map(2, 3, 4, matrix.outerIndexPtr(), matrix.innerIndexPtr(),
                                        matrix.valuePtr());
  CHECK_CLOSE(from_eigen(map).to_dense(), elements, 0);
}

TEST_CASE("dense objects and expressions go in and out") {
  const Eigen::MatrixXd matrix{{1, 0, 2}, {0, 3, 4}};
  const Dense dense = from_eigen(matrix);
  CHECK_CLOSE(dense, elements, 0);
  CHECK_CLOSE(from_eigen(matrix.row(1)), {0, 3, 4}, 0);
  const Vector sum = from_eigen(matrix.col(0) + matrix.col(2));
  CHECK_CLOSE(sum, {3, 4}, 0);

  on_each_device([&](Device device) {
    CHECK((to_eigen<Eigen::MatrixXd>(dense.to(device)) == matrix));
    const auto fixed = to_eigen<Eigen::Matrix<Scalar, 2, 3, Eigen::RowMajor>>(dense.to(device));
    CHECK_CLOSE(Values(fixed.data(), fixed.data() + 6), elements, 0);
    CHECK(to_eigen<Eigen::VectorXf>(sum.to(device))[1] == 4);
  });
}

TEST_CASE("operations work in place on views of Eigen's memory") {
  Eigen::MatrixXd matrix{{1, 2, 3}, {9, 9, 9}};
  static_assert(std::is_same_v<decltype(view_of(matrix.col(0))), View>);
  static_assert(std::is_same_v<decltype(view_of(std::as_const(matrix).col(0))), ConstView>);
  const Csr a = tridiagonal(3).csr();
  spmv(1, a, view_of(matrix.row(0).transpose()), 0, view_of(matrix.row(1).transpose()));
  CHECK_CLOSE(view_of(matrix), {1, 2, 3, 0, 0, 4}, 0);
  CHECK_CLOSE(view_of(matrix.block(0, 1, 2, 2)), {2, 3, 0, 4}, 0);

  Eigen::VectorXd x(3);
  Solver(a).solve_into(view_of(Eigen::Vector3d(0, 0, 4)), view_of(x));
  CHECK_CLOSE(Values(x.begin(), x.end()), {1, 2, 3}, 1e-8);
}

TEST_CASE("an Eigen type that cannot hold the data is refused") {
  CHECK_ERROR(ValueError, to_eigen<Eigen::VectorXd>(Dense(3, 2)), "3 x 2");
  CHECK_ERROR(ValueError, to_eigen<Eigen::Vector3d>(Vector(4)), "4 x 1");
  CHECK_ERROR(ValueError, to_eigen<Narrow>(Model{1, 40'000}.csr()), "40000", "32767");
  CHECK_ERROR(TypeError, to_eigen<ByColumns>(tridiagonal(2).csr(Dtype::complex128)), "complex128");
}

TEST_SUITE_END();
