// Pairs of sparse factors, with their product from Eigen.
#pragma once

#include "support/models.hpp"

namespace support {

/// A B by Eigen, which keeps entries that cancel. Its triplets are sorted and distinct.
Model product_of(const Model& a, const Model& b);

struct ProductCase {
  std::string name;
  /// On the CPU, in double precision.
  sparsa::Csr a;
  sparsa::Csr b;
  /// The arrays of A B.
  sparsa::Vector values;
  std::vector<int> columns;
  std::vector<sparsa::Index> offsets;

  ProductCase(std::string name, const Model& a, const Model& b, const Model& product, bool complex);

  /// Empty if c is the product, to its type's rounding; otherwise what differs.
  std::string mismatch(const sparsa::Csr& c) const;
};

/// Grids, rectangles, empty matrices, and rows on both sides of each length at which a method
/// changes, among few columns, many, and 2^31 - 1. They are complex if `dtype` is.
const std::vector<ProductCase>& product_cases(sparsa::Dtype dtype);

/// A real product with one row of a million entries.
ProductCase million_entry_row();

}  // namespace support
