// Multigrid's parameters. Each is also an option of the solver, for every multigrid in its tree.
#pragma once

#include "precond/amg/settings.hpp"
#include "precond/tree/type.hpp"

namespace sparsa::detail {

extern const Parameter near_nullspace_parameter, coordinates_parameter, block_size_parameter,
    coarsening_parameter, smoother_parameter, precision_parameter;

/// `settings`, with what the node states. Throws ValueError for arrays or sizes that do not suit
/// `a`.
AmgSettings with_parameters(AmgSettings settings, const NodeSpec& node, const Matrix& a);

/// Finite columns on the matrix's device, of its kind in double precision.
Block take_modes(ConstView modes, const std::string& name, const Matrix& a);

}  // namespace sparsa::detail
