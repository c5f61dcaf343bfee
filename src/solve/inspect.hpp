// What a solver learns of its matrix before it chooses a method.
#pragma once

#include "matrix/matrix.hpp"
#include "matrix/views.hpp"

namespace sparsa::detail {

/// Each position is the first of its kind, or -1.
struct Traits {
  Index zero_diagonal_row = -1;
  Index positive_diagonal_row = -1;
  Index negative_diagonal_row = -1;
  /// An entry that is not the conjugate of its mirror image, to within rounding.
  Index asymmetric_entry = -1;
  double heaviest_weight = 0;
};

struct Inspection : Traits {
  Inspection(Device device, Dtype dtype, Index rows)
      : diagonal(device, dtype, rows), weights(device, Dtype::float64, rows) {}

  /// Inspects a square matrix of this size. Throws ValueError for a value that is not finite.
  void run(const Matrix& a);
  /// Copies another's findings into these buffers.
  void assign(const Inspection& other);

  Block diagonal;
  /// 1 / the norm of each row.
  Block weights;
};

/// Throws ValueError, with the reason, unless the matrix may be definite and Hermitian.
void require_cg_suits(const Matrix& a, const Traits& traits);

}  // namespace sparsa::detail
