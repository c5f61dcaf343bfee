#include "eigen/small.hpp"

// Threads are started only by device/cpu/parallel.hpp.
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <numeric>
#include <sparsa/blas.hpp>

#include "core/poll.hpp"
#include "eigen/abandonable.hpp"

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

/// One of Eigen's solvers, for a matrix that it takes over. It cannot poll, so it may be abandoned.
template <class Solver, class T>
std::shared_ptr<const Solver> decomposed(Small<T>& matrix) {
  const double steps = 10 * std::pow(double(matrix.rows()), 3);
  const auto solver = std::make_shared<Solver>();
  run_abandonably("finding eigenvalues", steps,
                  [solver, own = std::move(matrix)] { solver->compute(own); });
  return solver;
}

/// One cycle of Jacobi's rotations. Returns whether any was needed.
template <class T>
bool rotate_away(Small<T>& a, Small<T>& vectors) {
  bool turned = false;
  for (Index q = 1; q < a.rows(); ++q) {
    poll();
    for (Index p = 0; p < q; ++p) {
      // Relative to the smaller diagonal, so that a small value's vector is accurate in large rows
      // too.
      const double scale = std::min(std::abs(a(p, p)), std::abs(a(q, q)));
      Eigen::JacobiRotation<T> turn;
      if (!(std::abs(a(p, q)) > 0x1p-56 * scale) || !turn.makeJacobi(a, p, q)) continue;
      a.applyOnTheLeft(p, q, turn.adjoint());
      a.applyOnTheRight(p, q, turn);
      a(p, q) = a(q, p) = 0;
      vectors.applyOnTheRight(p, q, turn);
      turned = true;
    }
  }
  return turned;
}

}  // namespace

HermitianEigen hermitian_eigen(ConstView a) {
  return with_small(a, []<class T>(Small<T>& matrix) -> HermitianEigen {
    if (matrix.size() == 0) return {{}, to_dense(matrix)};
    const auto solver = decomposed<Eigen::SelfAdjointEigenSolver<Small<T>>>(matrix);
    std::vector<double> values(solver->eigenvalues().begin(), solver->eigenvalues().end());
    if (solver->info() != Eigen::Success) values.assign(values.size(), NAN);
    return {values, to_dense<T>(solver->eigenvectors())};
  });
}

HermitianEigen graded_eigen(ConstView a) {
  return with_small(a, []<class T>(Small<T>& matrix) -> HermitianEigen {
    const Index n = matrix.rows();
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < j; ++i) matrix(i, j) = Eigen::numext::conj(matrix(j, i));
    }
    Small<T> vectors = Small<T>::Identity(n, n);
    if (!matrix.allFinite()) return {std::vector<double>(n, NAN), to_dense(vectors)};
    for (int cycle = 0; cycle < 40 && rotate_away(matrix, vectors);) ++cycle;
    std::vector<Index> order(n);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](Index i) { return std::real(matrix(i, i)); });
    std::vector<double> values(n);
    for (Index j = 0; j < n; ++j) values[j] = std::real(matrix(order[j], order[j]));
    for (Index j = 0; j < n; ++j) matrix.col(j) = vectors.col(order[j]);
    return {values, to_dense(matrix)};
  });
}

bool is_graded(ConstView a) {
  if (a.rows == 0) return false;
  const auto centres =
      to_std_vector<Scalar>({a.data, a.dtype, a.device, a.rows, a.row_stride + a.col_stride});
  const auto [least, most] = std::ranges::minmax(centres, {}, [](Scalar d) { return std::abs(d); });
  return std::abs(most) > 1e3 * std::abs(least);
}

std::optional<Dense> inverse_cholesky(ConstView b) {
  // Column by column, as Gram-Schmidt under B. Eigen's blocked routines are slow to compile.
  return with_small(b, []<class T>(Small<T>& matrix) -> std::optional<Dense> {
    const Index n = matrix.rows();
    Small<T> w = Small<T>::Zero(n, n);
    Small<T> r = Small<T>::Zero(n, n);
    for (Index j = 0; j < n; ++j) {
      poll();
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
    using Schur = std::conditional_t<std::is_same_v<T, double>, Eigen::RealSchur<Small<double>>,
                                     Eigen::ComplexSchur<Small<Scalar>>>;
    const auto solver = decomposed<Schur>(matrix);
    if (solver->info() != Eigen::Success) return std::nullopt;
    return SchurFactors{to_dense<T>(solver->matrixT()), to_dense<T>(solver->matrixU())};
  });
}

Dense small_product(ConstView a, ConstView b, Op op_a, Op op_b) {
  Dense c = Dense::empty(op_a == Op::none ? a.rows : a.cols, op_b == Op::none ? b.cols : b.rows,
                         a.dtype, Device(), Layout::column_major);
  gemm(1, a, b, 0, c, op_a, op_b);
  return c;
}

}  // namespace sparsa::detail
