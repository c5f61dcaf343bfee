// The A or M of an eigenproblem: in double precision, on the working device, of moderate size.
#pragma once

#include <sparsa/eigenvalues.hpp>

#include "matrix/views.hpp"
#include "solve/matrix_or_operator.hpp"
#include "solve/wide_blocks.hpp"

namespace sparsa::detail {

/// Rounding in penalty rows that are over so many times the rest would excuse any small value.
constexpr double widest_spread(bool coarse) { return coarse ? 1e3 : 1e8; }

class EigenOperand {
 public:
  /// `dtype` is float64 or complex128, and `name` is for messages. Throws ValueError if it is not
  /// finite, or is not `hermitian` and should be.
  EigenOperand(const MatrixOrOperator& given, const char* name, Device device, Dtype dtype,
               bool hermitian);

  /// y = A x, for packed blocks in double precision that do not overlap. They may be complex where
  /// A is real.
  void apply(ConstView x, View y) const;
  Block times(ConstView x) const;
  /// It keeps this one's scale and sizes, and has no weights.
  EigenOperand adjoint() const;
  /// The same product, for a Solver.
  LinearOperator as_operator(bool hermitian) const;

  /// Null for an operator.
  const Csr* matrix() const { return std::get_if<Csr>(&held_); }
  /// This is the caller's times `scale`, a power of 4 that is 1 unless squares might overflow.
  double scale() const { return scale_; }
  /// The geometric mean of the rows' norms, without penalty rows, and the largest. For an operator
  /// both are the quadratic mean, but the first is within `widest_spread` of ordinary rows.
  double typical_row() const { return typical_row_; }
  double largest_row() const { return largest_row_; }
  /// The most that may count as the size of rows whose own is `size`, where small values are
  /// wanted.
  double excusable(double size) const {
    return penalised_ ? widest_spread(coarse()) * size : HUGE_VAL;
  }
  /// 1 / the norm of each of the caller's rows, or 0 for an empty one. Null for an operator.
  const double* weights() const { return weights_.as<double>(); }
  /// Whether products are only as exact as single precision.
  bool coarse() const;

 private:
  void scan_matrix(const char* name, bool hermitian, Dtype given);
  void probe_operator(const char* name, bool hermitian);

  MatrixOrOperator held_;
  Dtype dtype_;
  double scale_ = 1;
  double typical_row_ = 0;
  double largest_row_ = 0;
  bool penalised_ = false;
  Buffer weights_;
};

}  // namespace sparsa::detail
