// Scales that give a square matrix's rows and columns 1-norms near 1, found where the matrix is.
#pragma once

#include "sparse/matrix.hpp"

namespace sparsa::detail {

class LineScales {
 public:
  /// The scales are not set until the first `fit`.
  explicit LineScales(const PatternPtr& pattern);

  /// For finite values of any type. If their magnitudes are `symmetric`, rows and columns get the
  /// same scales; if not, the first such call makes the pattern keep its transpose. Nothing else is
  /// allocated.
  void fit(const Matrix& a, bool symmetric);

  /// Whether the scales of the rows, or those of the columns, differ by over 10^4.
  bool spans_decades() const { return spans_decades_; }

  /// Doubles on the device: powers of two between 2^-1000 and 2^1000, and 1 for an empty line.
  Buffer rows;
  Buffer columns;

 private:
  bool spans_decades_ = false;
};

}  // namespace sparsa::detail
