// Entries of the inverse, from the factors alone (Takahashi, Fagan and Chen, 1973).
#pragma once

#include "direct/factorizer.hpp"

namespace sparsa::detail {

/// On the host, in double precision. Entry (j, i) of the factored matrix must be stored for each
/// (i, j) that is wanted; if its rows were not matched, (i, j) will do, and so will i = j.
Matrix select_inverse(const Factorizer& factorizer, const PatternPtr& wanted);

}  // namespace sparsa::detail
