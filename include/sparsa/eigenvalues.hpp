// A few eigenvalues or singular values of a large matrix, and their vectors.
#pragma once

#include <sparsa/solver.hpp>

namespace sparsa {

/// Operators work on one device, which is then where the work is done.
struct SPARSA_API EigenOptions {
  /// How many: from 1 to the number of rows (for `svds`, to the lesser dimension).
  Index k = 6;
  /// Makes the problem A x = lambda M x. For `eigsh` it is Hermitian and positive semidefinite. If
  /// it is singular, only the finite values count.
  std::optional<MatrixOrOperator> m = std::nullopt;
  /// "smallest" or "largest", by real part, or "magnitude" for the largest of those. `eigs` also
  /// takes "smallest_imaginary" and "largest_imaginary", which for a real problem go by the size of
  /// that part. "auto" is "smallest" for `eigsh`, "magnitude" for `eigs` and "largest" for `svds`.
  std::string which = "auto";
  /// Asks for those nearest to this instead; with `which` "above" or "below", for the nearest on
  /// that side, which may be fewer than k. Those two and the imaginary choices rank 1 / (lambda -
  /// sigma). It may be an eigenvalue.
  std::optional<Scalar> sigma = std::nullopt;
  /// "auto", "dense", "krylov" (Lanczos or Arnoldi), "shift_invert" or "lobpcg". "auto" picks by
  /// rule, and moves on from a choice that fails.
  std::string method = "auto";
  /// As a Solver's.
  std::string device = "auto";
  /// A pair has converged if |A x - lambda M x| <= rtol |lambda| |M x|, or if that residual is only
  /// rounding: 1e-13 of the size of the rows of A where x lives. The default is 1e-8, or 1e-5 in
  /// single precision.
  std::optional<double> rtol = std::nullopt;
  /// Over all attempts: steps of a Krylov method, each with one product or solve, or of lobpcg.
  std::optional<Index> maxiter = std::nullopt;
  /// The most vectors in a Krylov basis, which is at least k + 2; or 0 to choose.
  Index basis = 0;
  /// Guesses at the vectors, as columns, on any device. A Krylov method starts from their sum.
  std::optional<Dense> x0 = std::nullopt;
  /// Applies the inverse of A - sigma M, or without `sigma` that of M, in place of our solvers. One
  /// that is not exact preconditions them.
  std::optional<LinearOperator> inverse = std::nullopt;
  /// As a Solver's.
  std::optional<double> time_limit = std::nullopt;
  std::function<bool(const Progress&)> callback = nullptr;

  // The rest concern lobpcg, and are as a Solver's.

  std::variant<std::string, LinearOperator> preconditioner = "auto";
  std::optional<Dense> near_nullspace = std::nullopt;
  std::optional<Dense> coordinates = std::nullopt;

  /// Sets one of the options above, `callback`, matrices, operators and arrays apart, from text.
  /// `sigma` is "1.5" or "1.5+2j". Throws ValueError for an unknown name or a bad value.
  void set(std::string_view name, std::string_view value);
};

/// The arrays live where A does, and have its precision. The work is done in double precision.
struct Eigenpairs {
  /// From `eigsh` they are real and rise. From `eigs` they are complex, and the best comes first.
  Vector values;
  /// A column for each value. From `eigsh` they are orthonormal, under M if there is one. From
  /// `eigs` they are complex and of unit norm.
  Dense vectors;
  /// |A x - lambda M x| / (|lambda| |M x|) for each, recomputed in double precision. So that zero
  /// has one too, the divisor is at least 1e-5 of the size of the rows of A where x lives.
  std::vector<double> residuals;
  /// Its `columns` tell of each pair that was asked for.
  Report report;
};

/// Some pairs did not converge, or the search for better ones did not end.
class SPARSA_API EigenConvergenceError : public ConvergenceError {
 public:
  explicit EigenConvergenceError(Eigenpairs converged);
  /// Only those that did converge. `x()` is their vectors.
  const Eigenpairs& result() const { return *result_; }

 private:
  std::shared_ptr<const Eigenpairs> result_;
};

/// For a real symmetric or complex Hermitian matrix. A repeated eigenvalue comes as often as it
/// occurs. Throws ValueError for a k out of range, an A or M that is not Hermitian, and an M that
/// has a negative eigenvalue.
SPARSA_API Eigenpairs eigsh(const MatrixOrOperator& a, const EigenOptions& options = {});

/// For any square A and M. If
/// k parts a conjugate pair of a real problem, the result has the value above the real axis.
SPARSA_API Eigenpairs eigs(const MatrixOrOperator& a, const EigenOptions& options = {});

/// A v = s u and A^H u = s v. The arrays live where A does, and have its precision.
struct SingularTriplets {
  /// They are real, and fall.
  Vector values;
  /// u and v: an orthonormal column for each value.
  Dense vectors;
  Dense right_vectors;
  /// The norm of (A v - s u, A^H u - s v) over s, or over 1e-5 of A's norm if that is more,
  /// recomputed in double precision. The reason is "precision_limit" if the first is over `rtol`.
  std::vector<double> residuals;
  Report report;
};

class SPARSA_API SvdsConvergenceError : public ConvergenceError {
 public:
  explicit SvdsConvergenceError(SingularTriplets converged);
  /// Only those that did converge. `x()` is their `right_vectors`.
  const SingularTriplets& result() const { return *result_; }

 private:
  std::shared_ptr<const SingularTriplets> result_;
};

/// The "largest" or "smallest" singular values of a matrix of any shape, or of an operator that has
/// an adjoint. It takes no `m`, `sigma` or `inverse`, and `x0` is of the lesser dimension.
SPARSA_API SingularTriplets svds(const MatrixOrOperator& a, const EigenOptions& options = {});

}  // namespace sparsa
