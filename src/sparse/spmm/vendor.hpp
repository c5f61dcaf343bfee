// Products with dense blocks by cuSPARSE.
#pragma once

#include "sparse/vendor_matrix.hpp"

namespace sparsa::detail {

class VendorSpmm {
 public:
  /// The matrix is on a GPU and has entries.
  explicit VendorSpmm(Matrix matrix, Index most_entries = most_vendor_entries);

  /// y = alpha A x + beta y, for blocks with any strides that do not overlap.
  void apply(Scalar alpha, ConstView x, Scalar beta, View y) const;

 private:
  Matrix matrix_;
  std::vector<VendorPanel> panels_;
};

}  // namespace sparsa::detail
