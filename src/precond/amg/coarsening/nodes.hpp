// How many unknowns multigrid takes together as a node. With a halo, it is collective.
#pragma once

#include "precond/amg/settings.hpp"
#include "sparse/matrix.hpp"

namespace sparsa::detail {

/// The size that is stated or that the pattern shows; but 1 if the unknowns of a node are better
/// coarsened each on its own.
int node_size(const Matrix& a, const AmgSettings& settings);

}  // namespace sparsa::detail
