// Incomplete LU factors that keep their large entries (Saad's ILUTP), found on the host.
#pragma once

#include <sparsa/direct.hpp>

#include "sparse/matrix.hpp"

namespace sparsa::detail {

struct ThresholdSettings {
  /// Entries under this share of their row are dropped, once rows and columns are scaled.
  double drop_tolerance = 1e-4;
  /// The most entries of the factors, over those of the matrix. At least 1.
  double fill_factor = 10;
  /// A diagonal entry under this share of the largest in its row of U is no pivot.
  double pivot_threshold = 0.1;
  /// Whether to take an order that reduces fill.
  bool reorder = true;
};

/// A(i, j) is near (L U)(row_steps[i], column_steps[j]).
struct ThresholdLu {
  /// U, and L without its diagonal of ones, on the host and in double precision.
  Matrix factors;
  std::vector<int> row_steps;
  std::vector<int> column_steps;
  /// The rows less the structural rank.
  int unmatched = 0;
  /// Pivots that vanished, and were given a small value.
  int replaced = 0;
};

/// For a square matrix of finite values, on any device.
ThresholdLu factor_by_threshold(const Matrix& given, const ThresholdSettings& settings);

/// The same for Python's spilu, on A's device and of its type. Throws ValueError for a matrix that
/// is not finite or is structurally singular.
SPARSA_API LuFactors incomplete_lu(const Csr& a, const ThresholdSettings& settings);

}  // namespace sparsa::detail
