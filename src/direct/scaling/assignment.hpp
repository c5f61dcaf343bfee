// The sparse assignment problem, in integers so that ties are exact.
#pragma once

#include <limits>
#include <vector>

#include "sparse/matrix.hpp"

namespace sparsa::detail {

/// The cost of an entry that may not be chosen.
inline constexpr int forbidden_cost = std::numeric_limits<int>::max();

/// If all rows are matched, a row's and a column's dual add up to no more than their entry's cost,
/// and to just that where they are matched. If not, only the matching's size is the best possible.
struct Assignment {
  /// -1 for those that are unmatched.
  std::vector<int> column_of_row;
  std::vector<int> row_of_column;
  std::vector<Index> row_duals;
  std::vector<Index> column_duals;
  int unmatched = 0;
};

/// For a square pattern on the host, with a cost for each entry. Ties tend to go to the diagonal.
/// To speed up a hard problem it may lower one cost in each row, by `discount` at most.
Assignment cheapest_assignment(const Pattern& pattern, int* costs, int discount);

}  // namespace sparsa::detail
