// The counts behind a plot of the pattern. They are exported for the Python binding alone.
#pragma once

#include <sparsa/sparse.hpp>
#include <vector>

namespace sparsa::detail {

/// The stored entries in each cell of `height` rows and `width` columns, row by row. They are
/// counted on the matrix's device, modulo 2^32.
SPARSA_API std::vector<Index> count_in_cells(const Csr& a, int height, int width);

}  // namespace sparsa::detail
