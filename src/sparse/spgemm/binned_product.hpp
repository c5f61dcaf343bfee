// C = A B by portable kernels, with a method for each size of row. It is the GPU's product.
#pragma once

#include "sparse/matrix.hpp"

namespace sparsa::detail {

class BinnedProduct {
 public:
  /// Finds C's pattern. The patterns are on one device, and their inner dimensions agree.
  BinnedProduct(const Pattern& a, const Pattern& b);

  const PatternPtr& pattern() const { return pattern_; }

  /// Fills the values of c, which has `pattern()`. It only launches kernels.
  void compute(const Matrix& a, const Matrix& b, const Matrix& c) const;

 private:
  PatternPtr pattern_;
  /// The bin of each row, as a byte.
  Buffer bins_;
  /// Of the short rows, or 0 if there are none.
  int room_ = 0;
  /// The other rows, in pieces.
  Buffer pieces_;
  Index piece_count_ = 0;
};

}  // namespace sparsa::detail
