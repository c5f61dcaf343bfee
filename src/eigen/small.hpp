// Small dense problems, by Eigen. Arguments are float64 or complex128, with any strides and on any
// device. Results are column-major, of the same type, on the host.
#pragma once

#include <optional>
#include <sparsa/dense.hpp>

namespace sparsa::detail {

struct HermitianEigen {
  /// In ascending order. NaN if the matrix is not finite.
  std::vector<double> values;
  Dense vectors;
};

/// Reads the lower triangle.
HermitianEigen hermitian_eigen(ConstView a);

/// The same by Jacobi's method, which is slower, but keeps the digits of small values where the
/// diagonal is graded (Demmel and Veselic, 1992).
HermitianEigen graded_eigen(ConstView a);
/// Whether the magnitudes on its diagonal differ enough for that to matter.
bool is_graded(ConstView a);

/// An upper triangular W with W^H B W = I, if B, whose lower triangle it reads, is positive
/// definite.
std::optional<Dense> inverse_cholesky(ConstView b);

/// A = vectors triangle vectors^H. For a real A the triangle has a block for each conjugate pair.
struct SchurFactors {
  Dense triangle;
  Dense vectors;
};

/// For a finite A. Empty if the iteration fails.
std::optional<SchurFactors> schur_factors(ConstView a);

/// op(A) op(B), for two of one type on the host.
Dense small_product(ConstView a, ConstView b, Op op_a = Op::none, Op op_b = Op::none);

}  // namespace sparsa::detail
