// Eigen's matrices and vectors, in and out. This header is optional: it alone needs Eigen, 3.4 or
// later, on the include path.
#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <limits>
#include <sparsa/error.hpp>
#include <sparsa/sparse.hpp>
#include <string>
#include <vector>

namespace sparsa {

/// A view of a dense Eigen object that lies in memory: a matrix, vector, array, Map, Ref, block or
/// transpose. It is a View if the object can be written through, and a ConstView otherwise.
template <class Object>
requires Element<typename std::remove_cvref_t<Object>::Scalar> &&
    ((std::remove_cvref_t<Object>::Flags & Eigen::DirectAccessBit) !=
     0) auto view_of(Object&& object) {
  using Stored = std::remove_pointer_t<decltype(object.data())>;
  using Result = std::conditional_t<std::is_const_v<Stored>, ConstView, View>;
  return Result(object.data(), dtype_of<std::remove_const_t<Stored>>, Device(), object.rows(),
                object.cols(), object.rowStride(), object.colStride());
}

/// A copy of a dense object or expression: a Vector if its type has one column, else a Dense.
template <class Derived>
auto from_eigen(const Eigen::DenseBase<Derived>& dense) {
  if constexpr ((Derived::Flags & Eigen::DirectAccessBit) == 0) {
    return from_eigen(typename Derived::PlainObject(dense.derived()));
  } else if constexpr (Derived::ColsAtCompileTime == 1) {
    return Vector(view_of(dense.derived()));
  } else {
    return Dense(view_of(dense.derived()),
                 Derived::IsRowMajor ? Layout::row_major : Layout::column_major);
  }
}

/// A copy of a sparse matrix, Map or expression. Csr::with_values and Solver::update then take
/// values in Eigen's storage order, which for a compressed matrix is that of `coeffs()`.
template <class Derived>
Csr from_eigen(const Eigen::SparseMatrixBase<Derived>& sparse) {
  using Value = typename Derived::Scalar;
  constexpr int order = Derived::IsRowMajor ? Eigen::RowMajor : Eigen::ColMajor;
  using Stored =
      Eigen::Ref<const Eigen::SparseMatrix<Value, order, typename Derived::StorageIndex>>;
  const Stored matrix(sparse.derived());

  std::vector<Value> values;
  std::vector<Index> rows;
  std::vector<Index> cols;
  const auto count = static_cast<std::size_t>(matrix.nonZeros());
  values.reserve(count);
  rows.reserve(count);
  cols.reserve(count);
  for (Index outer = 0; outer < matrix.outerSize(); ++outer) {
    for (typename Stored::InnerIterator entry(matrix, outer); entry; ++entry) {
      values.push_back(entry.value());
      rows.push_back(entry.row());
      cols.push_back(entry.col());
    }
  }
  return Csr(Coo(matrix.rows(), matrix.cols(), values, rows, cols));
}

/// Both triangles of a matrix that stores one.
template <class Matrix, unsigned Triangle>
Csr from_eigen(const Eigen::SparseSelfAdjointView<Matrix, Triangle>& half) {
  using Half = Eigen::SparseSelfAdjointView<Matrix, Triangle>;
  Eigen::SparseMatrix<typename Half::Scalar, Eigen::ColMajor, typename Half::StorageIndex> whole;
  whole = half;
  return from_eigen(whole);
}

/// `to_eigen<Eigen::VectorXd>(x)`: a copy of a Vector, Dense or view on any device, converted as
/// `copy` does. Throws ValueError if the shape does not fit the type.
template <class Result>
requires std::is_base_of_v<Eigen::PlainObjectBase<Result>, Result> Result
to_eigen(ConstView dense) {
  const auto fits = [](Index size, Index fixed, Index most) {
    return size >= 0 && (fixed == Eigen::Dynamic || size == fixed) &&
           (most == Eigen::Dynamic || size <= most);
  };
  if (!fits(dense.rows, Result::RowsAtCompileTime, Result::MaxRowsAtCompileTime) ||
      !fits(dense.cols, Result::ColsAtCompileTime, Result::MaxColsAtCompileTime)) {
    throw ValueError("to_eigen: the Eigen type cannot have the shape " +
                     std::to_string(dense.rows) + " x " + std::to_string(dense.cols));
  }
  Result result;
  result.resize(dense.rows, dense.cols);
  copy(dense, view_of(result));
  return result;
}

/// `to_eigen<Eigen::SparseMatrix<double>>(a)`: a copy of a matrix on any device, converted as
/// `copy` does. Throws ValueError if it is too large for the type's indices.
template <class Result>
requires std::is_base_of_v<Eigen::SparseMatrixBase<Result>, Result> Result to_eigen(const Csr& a) {
  using Value = typename Result::Scalar;
  using Position = typename Result::StorageIndex;
  constexpr Index limit = std::numeric_limits<Position>::max();
  if (a.rows() > limit || a.cols() > limit || a.nnz() > limit) {
    throw ValueError("to_eigen: the matrix is " + std::to_string(a.rows()) + " x " +
                     std::to_string(a.cols()) + " with " + std::to_string(a.nnz()) +
                     " entries, and the Eigen type's indices end at " + std::to_string(limit));
  }
  const auto positions = [](ConstView indices) {
    const std::vector<Index> wide = to_std_vector<Index>(indices);
    return std::vector<Position>(wide.begin(), wide.end());
  };
  const std::vector<Value> values = to_std_vector<Value>(a.values());
  const std::vector<Position> columns = positions(a.columns());
  const std::vector<Position> offsets = positions(a.offsets());
  return Eigen::Map<const Eigen::SparseMatrix<Value, Eigen::RowMajor, Position>>(
      a.rows(), a.cols(), a.nnz(), offsets.data(), columns.data(), values.data());
}

}  // namespace sparsa
