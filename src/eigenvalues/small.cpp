#include "eigenvalues/small.hpp"

// Threads are started only by device/parallel.hpp.
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Eigenvalues>
#include <sparsa/blas.hpp>

namespace sparsa::detail {
namespace {

template <class T>
using Small = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;

template <class T>
View view_of(Small<T>& a) {
  return {a.data(), dtype_of<T>, Device(), a.rows(), a.cols(), 1, a.rows()};
}

template <class T>
Dense to_dense(Small<T> a) {
  return Dense(view_of(a), Layout::column_major);
}

/// Returns work(a), for `a` as an Eigen matrix of its own type.
template <class Work>
auto with_small(ConstView a, const Work& work) {
  const auto call = [&]<class T>(T) {
    Small<T> matrix(a.rows, a.cols);
    copy(a, view_of(matrix));
    return work(matrix);
  };
  return is_complex(a.dtype) ? call(Scalar()) : call(double());
}

}  // namespace

HermitianEigen hermitian_eigen(ConstView a) {
  return with_small(a, []<class T>(Small<T>& matrix) -> HermitianEigen {
    if (matrix.size() == 0) return {{}, to_dense(matrix)};
    const Eigen::SelfAdjointEigenSolver<Small<T>> solver(matrix);
    std::vector<double> values(solver.eigenvalues().begin(), solver.eigenvalues().end());
    if (solver.info() != Eigen::Success) values.assign(values.size(), NAN);
    return {values, to_dense<T>(solver.eigenvectors())};
  });
}

std::optional<Dense> inverse_cholesky(ConstView b) {
  // Column by column, as Gram-Schmidt under B. Eigen's blocked routines are slow to compile.
  return with_small(b, []<class T>(Small<T>& matrix) -> std::optional<Dense> {
    const Index n = matrix.rows();
    Small<T> w = Small<T>::Zero(n, n);
    Small<T> r = Small<T>::Zero(n, n);
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < j; ++i) {
        r(i, j) =
            (Eigen::numext::conj(matrix(j, i)) - r.col(i).head(i).dot(r.col(j).head(i))) / r(i, i);
        w.col(j).head(i + 1) -= r(i, j) * w.col(i).head(i + 1);
      }
      const double pivot = std::real(matrix(j, j)) - r.col(j).head(j).squaredNorm();
      if (!(pivot > 0)) return std::nullopt;
      r(j, j) = std::sqrt(pivot);
      w(j, j) = 1;
      w.col(j) /= std::sqrt(pivot);
    }
    return to_dense(w);
  });
}

std::optional<SchurFactors> schur_factors(ConstView a) {
  return with_small(a, []<class T>(Small<T>& matrix) -> std::optional<SchurFactors> {
    const std::conditional_t<std::is_same_v<T, double>, Eigen::RealSchur<Small<double>>,
                             Eigen::ComplexSchur<Small<Scalar>>>
        solver(matrix);
    if (solver.info() != Eigen::Success) return std::nullopt;
    return SchurFactors{to_dense<T>(solver.matrixT()), to_dense<T>(solver.matrixU())};
  });
}

Dense small_product(ConstView a, ConstView b, Op op_a, Op op_b) {
  Dense c = Dense::empty(op_a == Op::none ? a.rows : a.cols, op_b == Op::none ? b.cols : b.rows,
                         a.dtype, Device(), Layout::column_major);
  gemm(1, a, b, 0, c, op_a, op_b);
  return c;
}

}  // namespace sparsa::detail
