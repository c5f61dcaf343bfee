// The pattern of ILU(k).
#pragma once

#include "sparse/matrix.hpp"

namespace sparsa::detail {

inline constexpr int highest_fill_level = 100;

/// A symmetric pattern with a whole diagonal, and its fill up to this level. An entry of the
/// pattern has level 0, and one that two entries cause has one more than their sum. Found on the
/// host.
PatternPtr with_fill(const PatternPtr& graph, int level);

/// A square pattern on `device`, from sorted rows on the host.
PatternPtr pattern_from_rows(const std::vector<Index>& offsets, const std::vector<int>& columns,
                             Device device);

}  // namespace sparsa::detail
