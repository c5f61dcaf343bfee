// Products with vectors by cuSPARSE.
#pragma once

#include "sparse/vendor_matrix.hpp"

namespace sparsa::detail {

class VendorSpmv {
 public:
  /// The matrix is on a GPU and has entries. One too large for a panel goes as CSR in any case.
  VendorSpmv(Matrix matrix, bool as_coo, Index most_entries = most_vendor_entries);

  /// y = alpha A x + beta y, for packed vectors that are aligned and do not overlap.
  void apply(Scalar alpha, ConstView x, Scalar beta, View y) const;
  Index bytes() const { return bytes_; }

 private:
  Matrix matrix_;
  std::vector<VendorPanel> panels_;
  std::vector<std::shared_ptr<void>> plans_;
  Index bytes_ = 0;
};

}  // namespace sparsa::detail
