// Products of sparse matrices by cuSPARSE.
#pragma once

#include <limits>

#include "sparse/matrix.hpp"

namespace sparsa::detail {

/// A B on a GPU, in panels of A's rows. A panel is halved until its counts fit in 32 bits and its
/// scratch memory fits both in the budget and on the device. `panels` gets their number.
Matrix vendor_product(const Matrix& a, const Matrix& b,
                      Index scratch_budget = std::numeric_limits<Index>::max(),
                      Index* panels = nullptr);

}  // namespace sparsa::detail
