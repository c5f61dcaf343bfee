// C = A B on either back end. The operands are on one device, have one scalar type, and their inner
// dimensions agree; nothing here checks that.
#pragma once

#include <optional>

#include "sparse/spgemm/binned_product.hpp"

namespace sparsa::detail {

class Product {
 public:
  /// Finds C's pattern.
  Product(const Pattern& a, const Pattern& b);
  /// Also sets c to the product, which on the CPU saves a pass.
  Product(const Matrix& a, const Matrix& b, Matrix& c);

  const PatternPtr& pattern() const { return pattern_; }

  /// Fills the values of c, which has `pattern()`. It allocates no Buffer, and on a GPU it only
  /// launches kernels.
  void compute(const Matrix& a, const Matrix& b, const Matrix& c) const;
  /// The same into a new matrix.
  Matrix compute(const Matrix& a, const Matrix& b) const;

 private:
  PatternPtr pattern_;
  /// Empty on the CPU.
  std::optional<BinnedProduct> binned_;
};

Matrix multiply(const Matrix& a, const Matrix& b);

}  // namespace sparsa::detail
