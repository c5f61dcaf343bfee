// Products of the set-up's matrices.
#pragma once

#include <optional>

#include "comm/overlap.hpp"
#include "precond/amg/coarsening/block_matrix.hpp"
#include "sparse/spgemm/product.hpp"

namespace sparsa::detail {

/// C = A B on one device. C has the product's pattern, or any if no row of B has two blocks.
void multiply_blocks(const BlockMatrix& a, const BlockMatrix& b, const BlockMatrix& c);

/// C = A B, made once and then recomputed in place for new values.
class BlockProduct {
 public:
  BlockProduct(const BlockMatrix& a, const BlockMatrix& b);

  const BlockMatrix& result() const { return result_; }
  void recompute(const BlockMatrix& a, const BlockMatrix& b) const;

 private:
  /// If they are divided: the rows of B that A's columns name.
  std::optional<Overlap> overlap_;
  /// Empty unless both operands are scalar.
  std::optional<Product> scalar_;
  /// They share their values. The first has the overlap's columns.
  BlockMatrix c_;
  BlockMatrix result_;
};

}  // namespace sparsa::detail
