// A vertex separator for each part.
#pragma once

#include <array>

#include "direct/ordering/device/parts.hpp"

namespace sparsa::detail::nested {

struct Cut {
  /// For each vertex, an int: 0, 1 or `separator`.
  Buffer sides;
  /// For each part, the weights of sides 0 and 1.
  std::vector<std::array<int, 2>> weights;
};

Cut find_cut(const Parts& graph);

}  // namespace sparsa::detail::nested
