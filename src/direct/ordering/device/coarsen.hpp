// Ever smaller graphs of the same parts.
#pragma once

#include "direct/ordering/device/parts.hpp"

namespace sparsa::detail::nested {

struct Coarsening {
  Parts graph;
  /// For each vertex of the finer graph, the int one here that holds it.
  Buffer group;
};

/// Each is made from the one before, until the parts have some tens of vertices or cease to shrink.
std::vector<Coarsening> coarsen(const Parts& finest);

}  // namespace sparsa::detail::nested
