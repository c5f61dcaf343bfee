// Solving by a sparse factorisation.
#pragma once

#include <memory>
#include <sparsa/operator.hpp>
#include <sparsa/sparse.hpp>
#include <vector>

namespace sparsa {

/// `cholesky` is for a Hermitian matrix that is definite, of either sign; `ldlt` for a Hermitian
/// or complex symmetric one; `lu` for any. `automatic` takes the first of them that suits.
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
  /// Accepts a matrix that is singular to working precision, and puts small pivots in place of
  /// zeros. A consistent system then gets one of its solutions.
  bool allow_singular = false;
  /// Refines each solution in double precision, and checks its residual. Without this, a solve is
  /// one pass over the factors, and checks neither b nor x.
  bool refine = true;
  /// Without this, columns are eliminated in the order given, whatever the fill.
  bool reorder = true;
  /// The column to eliminate at each step, in place of a fill-reducing order.
  std::vector<Index> permutation{};
};

/// How many eigenvalues of a Hermitian matrix have each sign.
struct Inertia {
  Index positive = 0;
  Index negative = 0;
  Index zero = 0;
};

/// The determinant is sign * exp(logarithm). That of a singular matrix has a sign of 0.
struct LogDeterminant {
  Scalar sign = 1;
  double logarithm = 0;
};

/// A[i][j] is (lower upper)[row_steps[i]][column_steps[j]], and `lower` has a diagonal of ones.
struct LuFactors {
  Csr lower;
  Csr upper;
  std::vector<Index> row_steps;
  std::vector<Index> column_steps;
};

/// Orders and factors a square matrix once, in double precision, then solves op(A) x = b any number
/// of times. Threads may share one; they take turns.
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

  /// Solves op(G) x = b, without refinement, for a G with G G^H = A; or -A, if that is the positive
  /// definite one. With Op::adjoint, white noise gives an x whose covariance is A's inverse. Throws
  /// ValueError unless A is Hermitian and definite.
  void solve_half_into(ConstView b, View x, Op op = Op::none) const;
  Vector solve_half(const Vector& b, Op op = Op::none) const;

  /// Throws ValueError unless the factors are Hermitian.
  Inertia inertia() const;
  LogDeterminant slogdet() const;
  /// The inverse's entries where the matrix stores one, and on the diagonal, of the matrix's type
  /// and on its device. Throws ValueError for a singular matrix.
  Csr selected_inverse() const;

  /// Factors new values, given in the order that Csr::with_values takes, and keeps the analysis.
  /// If they are refused, the old ones still hold.
  void update(ConstView values);
  /// The values of a matrix that has the same pattern.
  void update(const Csr& a);

  /// Copies of the factors, whatever their kind, of the matrix's type and on its device. Those
  /// of a singular matrix are of a nearby one; if none would do, this throws ValueError.
  LuFactors lu() const;

  /// For a solver's preconditioner. It keeps the factors alive, and sees their updates.
  LinearOperator as_operator() const;

  /// The matrix with its latest values, on this device. It takes values in the order of the first.
  Csr matrix() const;
  Index rows() const;
  Dtype dtype() const;
  Device device() const;

  /// Never `automatic`. An update may change this and the four below.
  FactorKind kind() const;
  /// Those of L, and of U if that differs.
  Index entries() const;
  /// Where it ran: "host", "gpu", or "streamed" for a GPU whose factors are in the host's memory.
  const char* engine() const;
  /// Whether the matrix is singular to working precision.
  bool singular() const;
  /// The rows less the rank, at that precision.
  Index rank_deficiency() const;

 private:
  struct State;
  State& state() const;
  std::shared_ptr<State> state_;
};

/// A(keep, keep) - A(keep, rest) A(rest, rest)^-1 A(rest, keep), of A's type and on its device.
/// `keep` is an int32 or int64 vector of distinct indices, on any device, and gives the result's
/// order. Throws ValueError if A(rest, rest) is singular.
SPARSA_API Dense schur_complement(const Csr& a, ConstView keep);

}  // namespace sparsa
