// Classical coarsening: PMIS, with extended+i interpolation.
#pragma once

#include "precond/amg/coarsening/strength.hpp"

namespace sparsa::detail {

/// For a scalar matrix.
BlockMatrix classical_prolongator(const BlockMatrix& a, const Scaling& scaling,
                                  const Strength& strength);

}  // namespace sparsa::detail
