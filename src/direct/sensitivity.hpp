// Tells a singular matrix that was rounded to single precision from one that is ill-conditioned.
#pragma once

#include "comm/division.hpp"
#include "sparse/matrix.hpp"

namespace sparsa::detail {

/// For packed vectors of A's type that it nearly annihilates, from the left and from the right:
/// whether y^H A x is no more than the rounding of the entries would have left of zero. With a halo
/// it is collective, and x has its ghosts.
bool rounding_explains(const Matrix& a, ConstView y, ConstView x, const HaloPtr& halo = nullptr);

}  // namespace sparsa::detail
