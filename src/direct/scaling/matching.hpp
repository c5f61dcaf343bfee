// Large entries for the diagonal, and the scaling that makes them the largest of their lines. Both
// functions take a square matrix on the host, in float64 or complex128, and ignore explicit zeros.
#pragma once

#include <vector>

#include "sparse/matrix.hpp"

namespace sparsa::detail {

/// Scaled, the matched entries are between 1/3 and 2, and none is above 2. If rows are unmatched,
/// or that would take scales beyond 2^1000, the scales only bring each line's largest entry near 1.
struct Matching {
  /// A permutation, in which unmatched rows get the columns that are left.
  std::vector<int> column_of_row;
  /// Powers of two.
  std::vector<double> row_scales;
  std::vector<double> column_scales;
  /// The rows less the structural rank.
  int unmatched = 0;
};

/// The matching with the largest product of magnitudes (Duff and Koster, 2001). Where that is slow
/// to find, it may fall short by a factor of sqrt(2) for each row.
Matching match_rows(const Matrix& a);

struct Pairing {
  /// The two rows of a 2 x 2 pivot name each other. Others name themselves.
  std::vector<int> partners;
  /// Powers of two, for rows and columns alike. No scaled entry is above 2.
  std::vector<double> scales;
  /// The rows less the structural rank.
  int unmatched = 0;
};

/// For a matrix whose magnitudes are symmetric: that matching's cycles, cut into pairs (Duff and
/// Pralet, 2005). Rows whose diagonal entries are both good pivots stay apart.
Pairing pair_rows(const Matrix& a);

}  // namespace sparsa::detail
