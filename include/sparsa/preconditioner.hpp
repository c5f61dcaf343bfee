// An approximate inverse on its own, for an iteration of the caller's.
#pragma once

#include <memory>
#include <sparsa/solver.hpp>
#include <string_view>

namespace sparsa {

class Preconditioner;

/// `kind` names a type, such as "amg" or "ilu". Of the options it reads `device`, `nullspace`,
/// those of amg, and `tree`, whose type, if it has one, takes the place of `kind`. Throws
/// ValueError for a matrix that is not square and finite, or does not suit the kind.
SPARSA_API Preconditioner preconditioner(const Csr& a, std::string_view kind = "amg",
                                         const SolverOptions& options = {});

/// A linear operator M that stands for the inverse of A, and of most types is Hermitian if A is.
/// Threads may share one; they take turns.
///
/// r may be on any device and of any type that converts to the matrix's. M r has the matrix's type
/// and lives where r lives.
class SPARSA_API Preconditioner {
 public:
  Preconditioner(Preconditioner&&) noexcept;
  Preconditioner& operator=(Preconditioner&&) noexcept;
  ~Preconditioner();

  Vector apply(const Vector& r) const;
  Dense apply(const Dense& r) const;
  /// Into the caller's memory, on any device. z has the matrix's type and r's shape, and may be the
  /// same memory as r.
  void apply_into(ConstView r, View z) const;

  /// As Solver's. Having no iteration counts, reuse "auto" refreshes or rebuilds, and never keeps.
  void update(ConstView values);
  void update(const Csr& a);

  /// For a Solver's option `preconditioner`. The operator keeps this one's state alive, and sees
  /// its updates.
  operator LinearOperator() const;

  /// It has no levels unless the kind is "amg".
  Hierarchy hierarchy() const;
  /// The matrix with its latest values, on this device. It takes values in the order of the first.
  Csr matrix() const;
  Index rows() const;
  Dtype dtype() const;
  Device device() const;

 private:
  friend Preconditioner preconditioner(const Csr&, std::string_view, const SolverOptions&);
  struct State;
  explicit Preconditioner(std::shared_ptr<State> state);
  State& state() const;
  std::shared_ptr<State> state_;
};

}  // namespace sparsa
