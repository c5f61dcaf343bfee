// Eigen's matrices and vectors, in and out, and solvers with Eigen's interface. This header is
// optional: it alone needs Eigen, 3.4 or later, on the include path.
#pragma once

#include <Eigen/Core>
#include <Eigen/IterativeLinearSolvers>
#include <Eigen/SparseCore>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <optional>
#include <span>
#include <sparsa/direct.hpp>
#include <sparsa/error.hpp>
#include <sparsa/preconditioner.hpp>
#include <sparsa/solver.hpp>
#include <sparsa/sparse.hpp>
#include <string>
#include <utility>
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

namespace sparsa::eigen {

/// What the classes below share: Eigen's concept of a sparse solver. `UpLo` is Eigen::Lower or
/// Eigen::Upper to read one triangle of a Hermitian matrix, or both to read any matrix whole.
///
/// The matrix is copied. Bad input throws nothing: `info()` tells, and x is then NaN. MemoryError
/// and DeviceError are thrown. Threads that solve with one object take turns.
template <class Derived, class Matrix, int UpLo>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): as Eigen's own bases are
class SolverBase : public Eigen::SparseSolverBase<Derived> {
 public:
  using MatrixType = Matrix;
  using Scalar = typename Matrix::Scalar;
  using RealScalar = typename Matrix::RealScalar;
  using StorageIndex = typename Matrix::StorageIndex;
  static constexpr int ColsAtCompileTime = Eigen::Dynamic;
  static constexpr int MaxColsAtCompileTime = Eigen::Dynamic;
  static_assert(Element<Scalar> && !std::is_integral_v<Scalar>,
                "the scalar must be float, double or a std::complex of one of them");

  Derived& compute(const Matrix& a) { return analyzePattern(a).factorize(a); }

  /// Forgets the last matrix. The analysis needs values, so the next `factorize` does it.
  Derived& analyzePattern(const Matrix& a) {
    this->derived().engine_.reset();
    matrix_ = Csr();
    has_values_ = false;
    rows_ = a.rows();
    cols_ = a.cols();
    this->m_isInitialized = true;
    record(Eigen::Success);
    return this->derived();
  }

  /// Keeps the analysis for as long as the pattern stays the same.
  Derived& factorize(const Matrix& a) {
    if (a.rows() != a.cols()) {
      analyzePattern(a);
      record(Eigen::InvalidInput, "the matrix is " + std::to_string(rows_) + " x " +
                                      std::to_string(cols_) + ", and must be square");
    } else {
      const Csr next = whole(a);
      if (!has_values_ || !same_pattern(next, matrix_)) analyzePattern(a);
      matrix_ = next;
      has_values_ = true;
      set_up();
    }
    return this->derived();
  }

  Eigen::Index rows() const { return rows_; }
  Eigen::Index cols() const { return cols_; }

  /// Of the latest call. InvalidInput is a wrong shape or order of calls; NumericalIssue is
  /// anything else that was refused, or an inconsistent system.
  Eigen::ComputationInfo info() const {
    const std::lock_guard lock(mutex_);
    return info_;
  }

  /// The cause, if `info()` is not Success.
  std::string lastErrorMessage() const {
    const std::lock_guard lock(mutex_);
    return message_;
  }

  // Eigen calls these to evaluate `solve(b)`.
  using Eigen::SparseSolverBase<Derived>::_solve_impl;
  template <class Rhs, class Dest>
  void _solve_impl(const Eigen::MatrixBase<Rhs>& b, Eigen::MatrixBase<Dest>& x) const {
    x = solution(b, nullptr, Op::none);
  }

 protected:
  using Block = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;

  /// What `transpose()` and `adjoint()` return. It has `solve`, and must not outlive its solver.
  class Transposed : public Eigen::SparseSolverBase<Transposed> {
   public:
    using Scalar = typename Matrix::Scalar;
    using StorageIndex = typename Matrix::StorageIndex;
    static constexpr int ColsAtCompileTime = Eigen::Dynamic;
    static constexpr int MaxColsAtCompileTime = Eigen::Dynamic;

    Transposed(const SolverBase& solver, Op op) : solver_(&solver), op_(op) {
      this->m_isInitialized = solver.m_isInitialized;
    }
    Eigen::Index rows() const { return solver_->cols(); }
    Eigen::Index cols() const { return solver_->rows(); }

    using Eigen::SparseSolverBase<Transposed>::_solve_impl;
    template <class Rhs, class Dest>
    void _solve_impl(const Eigen::MatrixBase<Rhs>& b, Eigen::MatrixBase<Dest>& x) const {
      x = solver_->solution(b, nullptr, op_);
    }

   private:
    const SolverBase* solver_;
    Op op_;
  };

  /// A solve begins by setting up again if this is set.
  mutable bool options_changed_ = false;
  mutable std::mutex mutex_;

  void record(Eigen::ComputationInfo info, std::string message = {}) const {
    info_ = info;
    message_ = std::move(message);
  }

  Block solution(Block b, const Block* guess, Op op) const {
    const std::lock_guard lock(mutex_);
    const Derived& self = this->derived();
    if (options_changed_ && has_values_) set_up();
    if (!self.engine_) {
      if (info_ == Eigen::Success) record(Eigen::InvalidInput, "call compute or factorize first");
    } else if (b.rows() != rows_) {
      record(Eigen::InvalidInput,
             "b has " + std::to_string(b.rows()) + " rows, not " + std::to_string(rows_));
    } else {
      try {
        record(Eigen::Success);
        self.solve_in_place(view_of(b), guess, op);
        return b;
      } catch (const ValueError& error) {
        record(Eigen::NumericalIssue, error.what());
      }
    }
    return Block::Constant(op == Op::none ? cols_ : rows_, b.cols(),
                           std::numeric_limits<RealScalar>::quiet_NaN());
  }

 private:
  static Csr whole(const Matrix& a) {
    if constexpr (UpLo == (Eigen::Lower | Eigen::Upper)) {
      return from_eigen(a);
    } else {
      return from_eigen(a.template selfadjointView<UpLo>());
    }
  }

  static bool same_pattern(const Csr& a, const Csr& b) {
    const auto offsets = [](const Csr& m) {
      return std::span(static_cast<const std::int64_t*>(m.offsets().data), m.offsets().size());
    };
    const auto columns = [](const Csr& m) {
      return std::span(static_cast<const std::int32_t*>(m.columns().data), m.columns().size());
    };
    return std::ranges::equal(offsets(a), offsets(b)) && std::ranges::equal(columns(a), columns(b));
  }

  // After a failure there is no engine, so that no solve uses an earlier matrix.
  void set_up() const {
    const Derived& self = this->derived();
    if (std::exchange(options_changed_, false)) self.engine_.reset();
    try {
      self.take(matrix_);
      record(Eigen::Success);
    } catch (const ValueError& error) {
      self.engine_.reset();
      record(Eigen::NumericalIssue, error.what());
    } catch (const std::exception& error) {
      self.engine_.reset();
      record(Eigen::NumericalIssue, error.what());
      throw;
    }
  }

  Csr matrix_;
  bool has_values_ = false;
  Eigen::Index rows_ = 0;
  Eigen::Index cols_ = 0;
  mutable Eigen::ComputationInfo info_ = Eigen::Success;
  mutable std::string message_;
};

/// A sparsa::Solver with the interface of Eigen's iterative solvers. It chooses its own method and
/// device, unless `options()` state them.
template <class Matrix, int UpLo = Eigen::Lower | Eigen::Upper>
class Solver : public SolverBase<Solver<Matrix, UpLo>, Matrix, UpLo> {
  using Base = SolverBase<Solver, Matrix, UpLo>;
  using Block = typename Base::Block;
  using Real = typename Matrix::RealScalar;

 public:
  Solver() = default;
  explicit Solver(const Matrix& a) { this->compute(a); }

  /// After `compute`, a call of this or a changed limit makes the next solve set up again.
  SolverOptions& options() {
    this->options_changed_ = true;
    return options_;
  }

  /// As in Eigen, the default is the scalar's epsilon. An x that is right counts as a success even
  /// if rounding holds its residual above the tolerance.
  Real tolerance() const { return static_cast<Real>(rtol()); }
  Solver& setTolerance(Real tolerance) {
    if (rtol() != static_cast<double>(tolerance)) options().rtol = tolerance;
    return *this;
  }

  /// A negative count restores the default, which is for each attempt.
  Eigen::Index maxIterations() const {
    return options_.maxiter.value_or(std::max<Index>(10 * this->rows(), 1000));
  }
  Solver& setMaxIterations(Eigen::Index count) {
    const std::optional<Index> limit = count < 0 ? std::nullopt : std::optional<Index>(count);
    if (options_.maxiter != limit) options().maxiter = limit;
    return *this;
  }

  template <class Rhs, class Guess>
  Eigen::SolveWithGuess<Solver, Rhs, Guess> solveWithGuess(const Eigen::MatrixBase<Rhs>& b,
                                                           const Guess& x0) const {
    return {*this, b.derived(), x0};
  }

  auto transpose() const { return typename Base::Transposed(*this, Op::transpose); }
  auto adjoint() const { return typename Base::Transposed(*this, Op::adjoint); }

  /// Of the latest solve. After NoConvergence, x is the best iterate.
  Report report() const {
    const std::lock_guard lock(this->mutex_);
    return engine_ ? engine_->report() : Report();
  }
  Eigen::Index iterations() const { return report().iterations; }
  /// As in Eigen, the relative residual.
  Real error() const { return static_cast<Real>(report().residual); }

  // Eigen calls this, with the guess in x.
  template <class Rhs, class Dest>
  void _solve_with_guess_impl(const Rhs& b, Dest& x) const {
    const Block guess = x;
    x = this->solution(b, &guess, Op::none);
  }

 private:
  friend Base;

  double rtol() const { return options_.rtol.value_or(std::numeric_limits<Real>::epsilon()); }

  void take(const Csr& a) const {
    if (engine_) return engine_->update(a);
    SolverOptions stated = options_;
    stated.rtol = rtol();
    engine_.emplace(a, stated);
  }

  void solve_in_place(View b, const Block* guess, Op op) const {
    try {
      engine_->solve_into(b, b, guess ? std::optional(view_of(*guess)) : std::nullopt, op);
    } catch (const ConvergenceError& failure) {
      for (const Outcome& column : failure.report().columns) {
        if (column.converged || column.reason == "precision_limit") continue;
        const bool hopeless = column.reason == "inconsistent";
        this->record(hopeless ? Eigen::NumericalIssue : Eigen::NoConvergence, failure.what());
        if (hopeless) break;
      }
    }
  }

  SolverOptions options_;
  mutable std::optional<sparsa::Solver> engine_;
};

/// A sparsa::Factorization with the interface of Eigen's direct solvers. A singular matrix is a
/// NumericalIssue; for FactorKind::cholesky, so is one that is not positive definite.
template <class Matrix, int UpLo = Eigen::Lower | Eigen::Upper,
          FactorKind Kind = FactorKind::automatic>
class Factorization : public SolverBase<Factorization<Matrix, UpLo, Kind>, Matrix, UpLo> {
  using Base = SolverBase<Factorization, Matrix, UpLo>;
  using Block = typename Base::Block;
  using Value = typename Matrix::Scalar;
  using Real = typename Matrix::RealScalar;

 public:
  Factorization() = default;
  explicit Factorization(const Matrix& a) { this->compute(a); }

  /// By default it is SPARSA_DEVICE's, or else a GPU for a matrix of 2^20 entries or more.
  Factorization& setDevice(Device device) {
    if (device_ != device) this->options_changed_ = true;
    device_ = device;
    return *this;
  }

  auto transpose() const { return typename Base::Transposed(*this, Op::transpose); }
  auto adjoint() const { return typename Base::Transposed(*this, Op::adjoint); }

  /// These are NaN unless the matrix was factored.
  Value determinant() const { return signDeterminant() * absDeterminant(); }
  Real absDeterminant() const { return static_cast<Real>(std::exp(slogdet().logarithm)); }
  Real logAbsDeterminant() const { return static_cast<Real>(slogdet().logarithm); }
  Value signDeterminant() const {
    if constexpr (std::is_same_v<Value, Real>) {
      return static_cast<Real>(slogdet().sign.real());
    } else {
      return static_cast<Value>(slogdet().sign);
    }
  }

 private:
  friend Base;

  LogDeterminant slogdet() const {
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    const std::lock_guard lock(this->mutex_);
    return engine_ ? engine_->slogdet() : LogDeterminant{nan, nan};
  }

  void take(const Csr& a) const {
    if (engine_) {
      engine_->update(a);
    } else {
      const bool anywhere = a.nnz() >= (1 << 20) || std::getenv("SPARSA_DEVICE") != nullptr;
      const Device device = device_ ? *device_ : Device(anywhere ? "auto" : "cpu");
      engine_.emplace(a.to(device), FactorizationOptions{.kind = Kind});
    }
    // Eigen's users test definiteness in this way, and sparsa takes either sign.
    if (Kind == FactorKind::cholesky && engine_->inertia().negative > 0) {
      throw ValueError("the matrix is negative definite");
    }
  }

  void solve_in_place(View b, const Block*, Op op) const { engine_->solve_into(b, b, op); }

  std::optional<Device> device_;
  mutable std::optional<sparsa::Factorization> engine_;
};

/// A sparsa::Preconditioner for Eigen's own iterative solvers. They hand over the matrix as it is
/// stored, so `UpLo` must name the triangle if only one is.
template <class Value, int UpLo = Eigen::Lower | Eigen::Upper>
class Preconditioner
    : public SolverBase<Preconditioner<Value, UpLo>,
                        Eigen::SparseMatrix<Value, Eigen::ColMajor, Eigen::Index>, UpLo> {
  using Matrix = Eigen::SparseMatrix<Value, Eigen::ColMajor, Eigen::Index>;
  using Base = SolverBase<Preconditioner, Matrix, UpLo>;
  using Block = typename Base::Block;

 public:
  Preconditioner() = default;
  explicit Preconditioner(const Matrix& a) { this->compute(a); }

  /// Those that sparsa::preconditioner reads, and `preconditioner` for the type's name, of which
  /// "auto" is "amg". After `compute`, a call of this makes the next solve set up again.
  SolverOptions& options() {
    this->options_changed_ = true;
    return options_;
  }

 private:
  friend Base;

  void take(const Csr& a) const {
    if (engine_) return engine_->update(a);
    const auto* name = std::get_if<std::string>(&options_.preconditioner);
    if (name == nullptr) throw ValueError("the option preconditioner must be a name here");
    engine_.emplace(preconditioner(a, *name == "auto" ? "amg" : *name, options_));
  }

  void solve_in_place(View r, const Block*, Op) const { engine_->apply_into(r, r); }

  SolverOptions options_;
  mutable std::optional<sparsa::Preconditioner> engine_;
};

// Eigen's names, with its parameters and the triangles that it reads. sparsa chooses the ordering,
// the method and the preconditioner itself.

template <class Matrix, int UpLo = Eigen::Lower, class Ordering = void>
using SimplicialLLT = Factorization<Matrix, UpLo, FactorKind::cholesky>;
template <class Matrix, int UpLo = Eigen::Lower, class Ordering = void>
using SimplicialLDLT = Factorization<Matrix, UpLo>;
template <class Matrix, class Ordering = void>
using SparseLU = Factorization<Matrix>;
template <class Matrix, int UpLo = Eigen::Lower, class Unused = void>
using ConjugateGradient = Solver<Matrix, UpLo>;
template <class Matrix, class Unused = void>
using BiCGSTAB = Solver<Matrix>;

}  // namespace sparsa::eigen
