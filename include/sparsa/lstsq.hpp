// Least squares: the x that minimises |b - A x|^2 + damp^2 |x|^2, for a matrix of any shape.
#pragma once

#include <sparsa/solver.hpp>

namespace sparsa {

/// Below, A stands for A with damp I under it, and r for its residual, so |r|^2 is what is
/// minimised. The normal residual is A^H r with each element divided by the norm of its column.
struct SPARSA_API LstsqOptions {
  /// "lsmr" or "lsqr".
  std::string method = "lsmr";
  double damp = 0;
  /// "columns" iterates on columns of unit norm. Where many x fit equally well, that gives the
  /// least in a norm weighted by the columns' norms. "none" and "auto" give the least in the plain
  /// norm: "auto" scales only if the norms differ much and a trial shows that x is unique.
  std::string scaling = "auto";
  /// As a Solver's. An operator's work is done on its own device.
  std::string device = "auto";
  /// Converged means |r| <= rtol |b|, or a normal residual of at most rtol |r|, and an estimated
  /// error of at most 100 rtol, or as little as the arithmetic allows. If rounding stops the
  /// progress first, a normal residual of rtol |b| is enough, or any under the default, which is
  /// 1e-8, or 1e-5 in single precision.
  std::optional<double> rtol = std::nullopt;
  /// By default ten times the lesser dimension, and at least 100,000.
  std::optional<Index> maxiter = std::nullopt;

  /// Sets one of these from text. Throws ValueError for an unknown name or a bad value.
  void set(std::string_view name, std::string_view value);
};

/// `residual` is |b - A x| / |b|, which need not be small. `preconditioner` is "columns" or "none",
/// and `history` has the estimates of |r| / |b|. `method` is "direct" if factors took over.
struct LstsqReport : Report {
  /// Over |r|, and recomputed in double precision.
  double normal_residual = 0;
};

/// Works in the type that A's and b's promote to, or in an operator's precision. x lives where b
/// lives. An operator needs its adjoint. Failure throws ConvergenceError. `report`, unless it is
/// null, is filled either way.
SPARSA_API Vector lstsq(const MatrixOrOperator& a, const Vector& b,
                        const LstsqOptions& options = {}, LstsqReport* report = nullptr);
/// One problem for each column of b.
SPARSA_API Dense lstsq(const MatrixOrOperator& a, const Dense& b, const LstsqOptions& options = {},
                       LstsqReport* report = nullptr);

/// The same into the caller's memory, on any device, working in x's type. After a ConvergenceError
/// x holds the best iterate. The part of a starting guess x0 in A's null space stays in x.
SPARSA_API void lstsq_into(const MatrixOrOperator& a, ConstView b, View x,
                           const LstsqOptions& options = {},
                           std::optional<ConstView> x0 = std::nullopt,
                           LstsqReport* report = nullptr);

}  // namespace sparsa
