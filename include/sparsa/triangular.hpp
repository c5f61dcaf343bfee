// Solving with one triangle of a sparse matrix.
#pragma once

#include <memory>
#include <sparsa/sparse.hpp>

namespace sparsa {

struct TriangularOptions {
  /// Which triangle of A, as it is stored, is T. Entries in the other are ignored.
  bool lower = true;
  /// Takes T's diagonal as ones, and ignores what A stores there.
  bool unit_diagonal = false;
  Op op = Op::none;
};

/// Analyses a triangle T once, then solves op(T) x = b on the matrix's device any number of times.
/// Threads may share one; they take turns.
///
/// b may be on any device and of any type that converts to the matrix's. x has the matrix's type.
class SPARSA_API TriangularSolver {
 public:
  /// Throws ValueError if A is not square, or if a diagonal entry that T needs is zero, absent or
  /// not finite; the message names the first such row.
  explicit TriangularSolver(const Csr& a, TriangularOptions options = {});
  TriangularSolver(TriangularSolver&&) noexcept;
  TriangularSolver& operator=(TriangularSolver&&) noexcept;
  ~TriangularSolver();

  /// x lives where b lives.
  Vector solve(const Vector& b) const;
  /// One system for each column of b. x has b's layout too.
  Dense solve(const Dense& b) const;

  /// Solves into the caller's memory, on any device. x has the matrix's type and b's shape. Both
  /// may have any strides, and they may overlap.
  void solve_into(ConstView b, View x) const;

  /// New values for the whole of A, in the order that Csr::with_values takes. The matrix given to
  /// the constructor is not changed. If they are refused, the solver keeps the old ones.
  void update(ConstView values);
  /// The values of a matrix that has the same pattern.
  void update(const Csr& a);

  /// The matrix with its latest values, on this device. It takes values in the order of the first.
  Csr matrix() const;
  Index rows() const;
  Dtype dtype() const;
  Device device() const;
  /// The longest chain of rows that each need the one before. The rows of a level are solved
  /// together, so a GPU is fast where there are many rows to a level.
  Index levels() const;

 private:
  struct State;
  State& state() const;
  std::unique_ptr<State> state_;
};

}  // namespace sparsa
