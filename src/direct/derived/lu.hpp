// The factors as matrices, in the caller's units.
#pragma once

#include "direct/factorizer.hpp"

namespace sparsa::detail {

/// On the host, in double precision.
LuFactors export_lu(const Factorizer& factorizer);

}  // namespace sparsa::detail
