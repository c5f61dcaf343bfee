// Matrices and solves whose rows are divided among ranks. Include <sparsa/mpi.hpp> for them.
//
// A call marked "collective" is made by all ranks, in the same order, from one thread on each. If
// it fails on one, it throws on all: the same type, and a message that begins "rank N: " unless all
// ranks gave the same. An exception that is not the library's, such as a callback's, passes through
// its own rank unchanged and is an Error on the others. Everything stays usable afterwards.
#pragma once

#include <functional>
#include <memory>
#include <sparsa/solver.hpp>

namespace sparsa::detail {
class Channel;
struct DividedMatrix;
class Transport;
}  // namespace sparsa::detail

namespace sparsa::mpi {

/// What one rank has sent so far.
struct Traffic {
  /// The rounds in which it traded data with its neighbours, and the messages and bytes it sent.
  Index exchanges = 0;
  Index messages = 0;
  Index bytes = 0;
  /// Over all ranks. Their messages are not counted above.
  Index reductions = 0;
};

/// The ranks that work together. Copies, and all that is made with them, share one communicator.
class SPARSA_API Ranks {
 public:
  /// For the library alone. <sparsa/mpi.hpp> makes ranks from a communicator.
  explicit Ranks(std::unique_ptr<detail::Transport> transport);

  int rank() const;
  int size() const;
  Traffic traffic() const;
  /// As Device(name), but a GPU without a number is chosen by the rank on the node.
  Device device(std::string_view name = "auto") const;

  /// Collective. Runs `work`, so that what it throws on any rank is thrown on all. It may make
  /// collective calls, but must not catch what they throw.
  void together(const std::function<void()>& work) const;

 private:
  friend class Matrix;
  std::shared_ptr<detail::Channel> channel_;
};

/// A square matrix of which each rank has consecutive rows, in the order of the ranks; a rank may
/// have none. Vectors are divided as the rows are. It never changes, so copies share it.
class SPARSA_API Matrix {
 public:
  /// Collective. This rank's `rows`, as for a Csr, but with columns numbered over all ranks. `cols`
  /// is the sum of all ranks' rows, and may be 2^31 or more. All ranks have one scalar type, and
  /// all or none use a GPU. It lives on `device`, by default that of the arrays.
  Matrix(const Ranks& ranks, Index rows, Index cols, ConstView values, ConstView columns,
         ConstView offsets, int index_base = 0, std::optional<Device> device = std::nullopt);

  Matrix(const Matrix&) = default;
  Matrix& operator=(const Matrix&) = default;
  ~Matrix() = default;

  const Ranks& ranks() const { return ranks_; }
  /// This rank's, and the number of the first of them over all ranks.
  Index rows() const;
  Index first_row() const;
  /// Over all ranks.
  Index cols() const;
  /// This rank's stored entries.
  Index nnz() const;
  Dtype dtype() const;
  Device device() const;

  /// Collective. y = A x, for this rank's rows of both. They may be on any device and have any
  /// number of columns. x converts to the matrix's type, which y has.
  void multiply(ConstView x, View y) const;

 private:
  friend class Solver;
  Ranks ranks_;
  std::shared_ptr<const detail::DividedMatrix> data_;
};

/// As sparsa::Solver, where every array has this rank's rows alone: b, x, x0, and those of the
/// options. A matrix among the options has this rank's rows too, with columns numbered over all
/// ranks; those of `gradient` are the ranks' rows of `coordinates`, in turn. Reports are the same
/// on all ranks, but for the device and the times; and so is a ConvergenceError, but for its x.
///
/// All ranks give the same options, except `device` and `callback`. "auto" and "cuda" are as for
/// Ranks::device, but keep a matrix that is on a GPU there. One rank's `callback` or `time_limit`
/// ends the solve on all. The method "direct" gathers the matrix on rank 0, and factors it there.
/// "amg" works across ranks; "block_jacobi", "chebyshev", "ilu" and "ic" see each rank's diagonal
/// block. An operator as the preconditioner is refused.
class SPARSA_API Solver {
 public:
  /// Collective.
  explicit Solver(const Matrix& a, const SolverOptions& options = {});
  Solver(Solver&&) noexcept;
  Solver& operator=(Solver&&) noexcept;
  ~Solver();

  /// Collective, as are the other ways to solve.
  Vector solve(const Vector& b);
  Vector solve(const Vector& b, const Vector& x0);
  /// b has as many columns on every rank, and all or none give x0.
  Report solve_into(ConstView b, View x, std::optional<ConstView> x0 = std::nullopt);

  /// Collective. New values, in the order and number in which the matrix's constructor got them.
  /// If they are refused on any rank, all keep the old ones.
  void update(ConstView values);

  Report report() const;
  const Ranks& ranks() const;
  /// This rank's.
  Index rows() const;
  Dtype dtype() const;
  Device device() const;

 private:
  struct State;
  State& state() const;
  std::unique_ptr<State> state_;
};

}  // namespace sparsa::mpi
