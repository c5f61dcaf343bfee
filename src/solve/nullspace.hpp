// The null space of a singular matrix, part by connected part.
#pragma once

#include <memory>

#include "analysis/analysis.hpp"
#include "comm/parts.hpp"
#include "operator/matrix_operator.hpp"

namespace sparsa::detail {

/// The null vectors as the caller gives them.
struct NullVectors {
  /// Finite columns on the matrix's device, of its kind in double precision; empty for ones.
  Block vectors;
  /// How far A v may be from zero, with v and A's rows of unit size.
  double tolerance = 0;
  /// Whether the constant vector is only to be looked for, and may be null on no part.
  bool tentative = false;

  bool worth_seeking(const MatrixProperties& properties) const {
    return !tentative || properties.has_closed_head;
  }
  int count() const { return vectors.buffer ? static_cast<int>(vectors.view.cols) : 1; }
};

/// An orthonormal basis N, kept as a sparse matrix in double precision. If the matrix is divided,
/// the calls that compute are collective.
class Nullspace {
 public:
  /// A has rows. Throws ValueError for a vector that A annihilates on none of its parts.
  Nullspace(MatrixView a, const Analysis& analysis, NullVectors given);

  /// Only a tentative null space can be empty, and then only `fits` may be called.
  bool empty() const { return basis_ == nullptr; }
  /// Over all ranks. Vectors that depend on others count too.
  Index dimension() const { return dimension_; }
  /// Whether it is also the null space of these new values. Allocates nothing.
  bool fits(MatrixView a, const Analysis& analysis) const;
  /// Whether this matrix of the same parts annihilates just the same pieces. It is not `empty`.
  bool vanishes_under(MatrixView a, const Analysis& analysis) const;

  /// Makes the work space for blocks of this width.
  void reserve(int columns);
  /// N^H u, for a packed block in double precision. It is valid until the next call.
  ConstView coefficients(ConstView u);
  /// Those of them that this rank is to count, in a sum over all ranks.
  ConstView counted(ConstView coefficients) const;
  /// u -= N N^H u, for a packed block of the matrix's kind.
  void project(View u);

 private:
  void test_pieces(MatrixView a, const Analysis& analysis, const Buffer& null) const;
  /// Whether the row sums alone rule out a null vector.
  bool ruled_out(const MatrixProperties& properties) const;
  /// The first vector that is null on no part, or -1.
  int missing_vector() const;
  Index count_null_pieces() const;
  void orthonormalize();
  void subtract_projection(View u);

  HaloPtr halo_;
  NullVectors given_;
  Dtype dtype_;
  double stored_zeros_;
  DividedParts parts_;
  Index pieces_;
  Index dimension_ = 0;
  /// An int for each piece, as solve/kernels/nullspace.hpp describes them.
  Buffer shifts_;
  Buffer null_;
  Buffer trial_;

  std::unique_ptr<MatrixOperator> basis_;
  std::unique_ptr<MatrixOperator> adjoint_;
  Block coefficients_;
  /// For a matrix in single precision.
  Block widened_;
};

}  // namespace sparsa::detail
