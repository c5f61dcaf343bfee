// The A or M of an eigenproblem: in double precision, on the working device, of moderate size.
#pragma once

#include <sparsa/eigenvalues.hpp>

#include "dense/views.hpp"
#include "dense/wide_blocks.hpp"
#include "operator/matrix_or_operator.hpp"

namespace sparsa::detail {

/// The norms of a matrix's rows. Empty ones count only in `sample`.
struct OperandRows {
  /// The geometric mean, without rows that are far heavier than the lightest hundredth.
  double typical = 0;
  double least = 0;
  double largest = 0;
  /// A few thousand, evenly spaced.
  std::vector<double> sample = {};
  /// The lower quartile over `typical`, or 1. It is large if a minority of rows are far lighter
  /// than the rest, as rows of the identity are in a stiffness matrix.
  double bulk = 1;

  double spread() const { return least > 0 ? largest / least : 1; }
};

/// The geometric mean of the positive sizes, without those far above the least hundredth; or 0.
double low_mean(std::vector<double> sizes);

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
  /// It keeps this one's scale. Until `measure_rows` it has this one's sizes, and no weights.
  EigenOperand adjoint() const;
  void measure_rows();
  /// The same product, for a Solver.
  LinearOperator as_operator(bool hermitian) const;
  /// This operand with another matrix, which has its scale.
  EigenOperand replaced(const Csr& matrix) const;
  /// A matrix as it is, and an operator's from its products with the columns of the identity.
  /// Empty if that takes too much time or memory, or the operator proves not to be linear.
  std::optional<EigenOperand> formed(bool hermitian) const;

  /// Null for an operator.
  const Csr* matrix() const { return std::get_if<Csr>(&held_); }
  /// This is the caller's times `scale`, a power of 4 that is 1 unless squares might overflow.
  double scale() const { return scale_; }
  /// For an operator they are estimates, and are all equal unless its rows differ widely.
  const OperandRows& rows() const { return rows_; }
  /// 1 / the norm of each row, or 0 for an empty one. Null for an operator whose rows are alike.
  const double* weights() const { return weights_.as<double>(); }
  /// The norm of each row, on the host.
  std::vector<double> row_norms() const;
  /// The square of each unknown's unit: the diagonal if it is definite, and otherwise what
  /// elimination would leave there.
  std::vector<double> units() const;
  /// Whether products are only as exact as single precision.
  bool coarse() const;

 private:
  /// `tolerance` is for the test of symmetry, which is left out if it is 0.
  void scan_matrix(double tolerance);
  void probe_operator(bool hermitian);
  void take_weights(Buffer weights);
  void moderate();

  MatrixOrOperator held_;
  const char* name_;
  Dtype dtype_;
  double scale_ = 1;
  OperandRows rows_;
  Buffer weights_;
};

/// With ones at (first + j, j).
Block unit_columns(Device device, Dtype dtype, Index rows, Index first, Index count);
/// diag(factors) x, packed, for an x with any strides that may be complex where the factors are
/// not.
Block scaled_rows(const Csr& factors, ConstView x);
Csr diagonal_matrix(const std::vector<double>& entries, Dtype dtype, Device device);

}  // namespace sparsa::detail
