// The matrix that is factored: P R A C, for an analysis's matching P and powers of two R and C that
// give its lines 1-norms near 1.
#pragma once

#include "direct/analysis.hpp"
#include "direct/kernels/scaled.hpp"
#include "direct/scaling/equilibrate.hpp"

namespace sparsa::detail {

class ScaledMatrix {
 public:
  /// The analysis outlives it, and need not have its tree yet.
  ScaledMatrix(const FactorAnalysis& analysis, Dtype dtype);

  /// Takes A's values. It allocates nothing the second time.
  void load(const Matrix& a, bool symmetric);
  const Matrix& matrix() const { return matrix_; }

  /// Nonzero for those whose diagonal entry is too small for a pivot; empty if there are none.
  std::vector<char> weak_rows() const;
  bool spans_decades() const { return fitted_.spans_decades(); }

  /// P R, or C.
  kernels::SideScales scales(bool of_rows) const;
  /// Scales the caller's block into a column-major one of this matrix's type, or back. Both are on
  /// its device, and both real or both complex.
  void scale_in(bool of_rows, ConstView outer, View inner) const;
  void scale_out(bool of_rows, ConstView inner, View outer) const;
  /// Of the magnitude of the determinant of R C.
  double logarithm() const;

 private:
  void scale_side(bool of_rows, ConstView outer, ConstView inner, bool inward) const;

  const FactorAnalysis& analysis_;
  Matrix matrix_;
  LineScales fitted_;
};

}  // namespace sparsa::detail
