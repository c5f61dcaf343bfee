// A matrix made ready for products with dense blocks by the kernels that a GPU runs.
#pragma once

#include "sparse/spmv/row_layout.hpp"

namespace sparsa::detail {

class SpmmPlan {
 public:
  explicit SpmmPlan(const Matrix& matrix) : SpmmPlan(matrix, layout_of(*matrix.pattern)) {}
  SpmmPlan(Matrix matrix, std::shared_ptr<const RowLayout> layout);

  /// Whether it reads slices of diagonals, where neighbouring rows need neighbouring rows of x.
  /// Otherwise it reads CSR, and first copies a column-major x to rows.
  bool by_diagonals() const { return bool(constant_); }

  /// y = alpha A x + beta y, for blocks with any strides that do not overlap.
  void apply(Scalar alpha, ConstView x, Scalar beta, View y) const;

 private:
  template <class T>
  void apply_to_part(Scalar alpha, ConstView x, Scalar beta, View y) const;
  int csr_lanes() const;

  Matrix matrix_;
  std::shared_ptr<const RowLayout> layout_;
  /// As kernels::SlicedRows describes them.
  Buffer values_;
  Buffer constant_;
};

/// The same product by loops that suit a CPU, which need no plan.
void spmm_on_host(Scalar alpha, const Matrix& a, ConstView x, Scalar beta, View y);

}  // namespace sparsa::detail
