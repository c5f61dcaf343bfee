// Connected components that stay on the device.
#pragma once

#include "sparse/matrix.hpp"

namespace sparsa::detail {

struct ComponentLabels {
  /// An int for each vertex. Components are numbered from 0 in the order of their lowest vertices.
  Buffer labels;
  Index count = 0;
};

/// Of a square pattern, in which i and j are joined if (i, j) or (j, i) is stored. It takes
/// O(log n) passes over the entries, and the result is the same on every device.
ComponentLabels label_components(const Pattern& pattern);

}  // namespace sparsa::detail
