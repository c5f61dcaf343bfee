// The connected parts of a matrix whose rows are divided among ranks.
#pragma once

#include "matrix/components.hpp"
#include "ranks/division.hpp"

namespace sparsa::detail {

/// A rank numbers first the parts that lie on several ranks, which all number alike whether or not
/// they hold any of them, and then those that lie on it alone.
struct DividedParts : ComponentLabels {
  Index shared = 0;
  /// Over all ranks.
  Index all = 0;
};

/// Collective. Of a rank's rows, as label_components; which it is if the halo is null.
DividedParts label_parts(const Pattern& rows, const HaloPtr& halo);

}  // namespace sparsa::detail
