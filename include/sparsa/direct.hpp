// Solving by a sparse factorisation.
#pragma once

#include <memory>
#include <sparsa/operator.hpp>
#include <sparsa/sparse.hpp>
#include <vector>

namespace sparsa {

/// `cholesky` is for a Hermitian matrix that is definite, of either sign; `ldlt` for a Hermitian
/// one that needs no pivoting; `lu` for any. `automatic` takes the first of them that is stable.
enum class FactorKind { automatic, cholesky, ldlt, lu };

constexpr std::string_view name_of(FactorKind kind) {
  switch (kind) {
    case FactorKind::cholesky: return "cholesky";
    case FactorKind::ldlt: return "ldlt";
    case FactorKind::lu: return "lu";
    default: return "auto";
  }
}

struct FactorizationOptions {
  FactorKind kind = FactorKind::automatic;
  /// Accepts a matrix that is singular to working precision, and shifts its diagonal slightly if
  /// need be. A consistent system then gets one of its solutions.
  bool allow_singular = false;
  /// Refines each solution in double precision, and checks its residual. Without this, a solve is
  /// one pass over the factors, and checks neither b nor x.
  bool refine = true;
  /// Without this, columns are eliminated in the order given, whatever the fill, and on the host.
  bool reorder = true;
};

/// A[i][j] is (lower upper)[row_steps[i]][column_steps[j]], and `lower` has a diagonal of ones.
struct LuFactors {
  Csr lower;
  Csr upper;
  std::vector<Index> row_steps;
  std::vector<Index> column_steps;
};

/// Orders and factors a square matrix once, in double precision, then solves op(A) x = b any number
/// of times. A matrix on a GPU is factored there if cuDSS is installed, and otherwise on the host.
/// Threads may share one; they take turns.
///
/// b may be on any device and of any type that converts to the matrix's. x has the matrix's type.
class SPARSA_API Factorization {
 public:
  /// Throws ValueError if A is not square, not finite, singular or not of the kind asked for, and
  /// MemoryError, with the size, if its factors cannot fit.
  explicit Factorization(const Csr& a, FactorizationOptions options = {});
  Factorization(Factorization&&) noexcept;
  Factorization& operator=(Factorization&&) noexcept;
  ~Factorization();

  /// x lives where b lives. Throws ValueError for a b that is not finite, or that is inconsistent
  /// with a singular matrix.
  Vector solve(const Vector& b, Op op = Op::none) const;
  /// One system for each column of b. x has b's layout too.
  Dense solve(const Dense& b, Op op = Op::none) const;

  /// Solves into the caller's memory, on any device. x has the matrix's type and b's shape. Both
  /// may have any strides, and they may overlap.
  void solve_into(ConstView b, View x, Op op = Op::none) const;

  /// Factors new values, given in the order that Csr::with_values takes, and keeps the analysis.
  /// If they are refused, the old ones still hold.
  void update(ConstView values);
  /// The values of a matrix that has the same pattern.
  void update(const Csr& a);

  /// Copies of the factors, whatever their kind, of the matrix's type and on its device. cuDSS
  /// shows none, so the host then factors the matrix again. Those of a singular matrix may be of
  /// one with a shifted diagonal; if no shift would do, this throws ValueError.
  LuFactors lu() const;

  /// For a solver's preconditioner. It keeps the factors alive, and sees their updates.
  LinearOperator as_operator() const;

  /// The matrix with its latest values, on this device. It takes values in the order of the first.
  Csr matrix() const;
  Index rows() const;
  Dtype dtype() const;
  Device device() const;

  /// Never `automatic`. An update may change this and the three below.
  FactorKind kind() const;
  /// Those of L, and of U if that differs.
  Index entries() const;
  /// "eigen" on the host, or "cudss" on a GPU.
  const char* engine() const;
  /// Whether the matrix is singular to working precision.
  bool singular() const;

 private:
  struct State;
  State& state() const;
  std::shared_ptr<State> state_;
};

}  // namespace sparsa
